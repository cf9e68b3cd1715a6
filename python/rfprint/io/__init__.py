"""Recordings, radios and outputs."""
