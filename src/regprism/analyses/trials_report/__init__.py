"""What the reports of `trend` and `series` share."""
