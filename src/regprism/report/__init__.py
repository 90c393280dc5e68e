"""A Document in each output format."""
