"""Work is keyed, done once and kept."""
