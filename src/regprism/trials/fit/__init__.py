"""The fit of one trial."""
