"""People's files become data."""
