"""One trait in one trial: which plots count, how they lie, and how they were randomised."""
