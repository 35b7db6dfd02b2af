"""Damage that no copy can bring back: a table for each family, and what is exempt from them."""
