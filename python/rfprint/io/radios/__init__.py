"""Live radios, each behind a driver in a process of its own."""
