"""The rfprint command."""
