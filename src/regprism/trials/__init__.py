"""The field book, layout, fit and entry tables that `trend` and `series` share."""
