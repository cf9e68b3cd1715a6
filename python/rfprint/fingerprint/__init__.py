"""Who sent it: the authenticator and its verdicts."""
