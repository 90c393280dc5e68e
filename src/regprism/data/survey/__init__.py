"""A survey's columns, codes and levels: from raw batches to numeric ones."""
