"""The fingerprint paper's experiments."""
