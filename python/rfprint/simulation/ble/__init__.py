"""BLE radios, and the conditions that test a fingerprint."""
