"""Measurements on plain arrays: filter banks, statistics and burst finding."""
