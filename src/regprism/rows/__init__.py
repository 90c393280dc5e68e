"""What every analysis does to rows: gaps, `recode`, `where` and segments."""
