"""Real nodes and real clients under overlapping faults. See README.md."""
