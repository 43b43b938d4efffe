"""Names become plugins."""
