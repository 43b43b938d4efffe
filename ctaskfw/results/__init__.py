"""Numbers and their statistics."""
