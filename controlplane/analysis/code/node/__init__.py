"""JavaScript, parsed into the same tree as Python, and the modules of Node that touch files."""
