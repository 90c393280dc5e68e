"""Files and frames as columns, with each cell as it is stored."""
