"""Simulated transmitters, rooms and receivers."""
