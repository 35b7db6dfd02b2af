"""Rules that come from the repository's instruction files, or from an agent's proposal."""
