"""Which entries advance, on all their traits together."""
