"""What a piece of work depends on."""
