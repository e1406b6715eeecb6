"""Each module measures a few rows of the table."""
