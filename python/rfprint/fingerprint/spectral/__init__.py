"""The paper's fingerprint: a filter bank for each device, and a detector on its bands."""
