"""The two sides of a comparison: their copies, their preparation, and what they may reach."""
