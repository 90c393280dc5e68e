"""The tables that the survey analyses share."""
