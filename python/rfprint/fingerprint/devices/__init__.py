"""Enrolled devices, their files and their folder."""
