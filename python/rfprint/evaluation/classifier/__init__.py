"""The statistics paper's experiments."""
