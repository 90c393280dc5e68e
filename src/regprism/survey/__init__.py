"""What `split` and `drivers` share: from the data to moments, errors and roles."""
