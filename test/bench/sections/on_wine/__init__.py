"""Windows programs, under Wine."""
