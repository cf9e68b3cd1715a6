"""Measures how well the methods work on a data set."""
