"""Files and frames to checked batches, labels and notes."""
