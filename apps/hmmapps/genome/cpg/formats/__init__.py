"""Reading known islands, and writing called ones."""
