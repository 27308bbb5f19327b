"""The cost of recording, in programs that have their hooks compiled in."""
