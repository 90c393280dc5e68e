"""What is analysed: the options, and the field book as it was read."""
