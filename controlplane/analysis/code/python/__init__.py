"""Python: its command line, and the libraries that touch files."""
