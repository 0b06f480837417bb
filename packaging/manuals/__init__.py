"""Writes the man page and the shell completions from what the program says of itself."""
