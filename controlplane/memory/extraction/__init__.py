"""Making notes from what was said and done in a session."""
