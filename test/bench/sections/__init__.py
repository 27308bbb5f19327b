"""One module per section. Each has `measure(rig)`, which yields figures and tables."""
