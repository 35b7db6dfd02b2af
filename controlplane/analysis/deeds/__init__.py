"""What a call does besides touching files: it commits, pushes, adds a dependency, deploys."""
