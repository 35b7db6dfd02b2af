"""A call against the rules. `judging.judge` is the way in."""
