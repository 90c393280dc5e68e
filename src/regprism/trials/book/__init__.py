"""What is analysed: the options, the field book, and each trial's layout."""
