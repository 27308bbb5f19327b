"""One module per section, by topic. Each has `measure(rig)`, which yields figures and tables."""
