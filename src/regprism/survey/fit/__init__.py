"""Each segment's sums, fits and variances."""
