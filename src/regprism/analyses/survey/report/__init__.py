"""What the reports on surveys share."""
