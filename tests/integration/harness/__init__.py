"""Starts Paceline clusters as real processes, breaks them, and asks them what happened."""
