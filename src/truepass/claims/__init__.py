"""What an agent said, what was seen, and whether the one follows from the other."""
