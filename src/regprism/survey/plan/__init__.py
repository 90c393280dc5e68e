"""What is analysed: the rows, the columns and their parts."""
