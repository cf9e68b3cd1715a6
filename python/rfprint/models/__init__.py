"""Scoring, thresholds and model files. Nothing here imports a training library."""
