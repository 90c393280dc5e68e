"""Each segment's sums, the models fitted to them, and their variances."""
