"""What git commands would lose, from what git itself says of the repository."""
