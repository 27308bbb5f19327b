"""The time and memory that trace-analyze needs."""
