"""Models of category learning."""
