"""From a person's words to what they order. It knows nothing of tasks or storage."""
