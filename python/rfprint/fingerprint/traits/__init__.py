"""The default fingerprint: a radio's named traits, and what they leave unexplained."""
