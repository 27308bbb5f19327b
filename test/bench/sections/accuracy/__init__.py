"""How true the reported times and verdicts are."""
