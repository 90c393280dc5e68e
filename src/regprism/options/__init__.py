"""Raw options -> typed values."""
