"""Running, attaching to and sampling programs that were not rebuilt."""
