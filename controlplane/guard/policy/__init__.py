"""What the rules are, and how they are stored and changed. It knows nothing of calls."""
