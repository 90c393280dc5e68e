"""Each kind of file, and the tidying that text files and spreadsheets share."""
