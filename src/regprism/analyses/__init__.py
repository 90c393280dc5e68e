"""One question each, ending in tables and a Document."""
