"""The machinery under the public blocks."""
