"""Models of associative learning: x is the cues, t the outcome, o the output and δ = t − o."""
