"""Models of learning from rewards, and of the memory and rules that such tasks need."""
