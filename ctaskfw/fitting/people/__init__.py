"""People's trials, from files or data frames as laboratories keep them."""
