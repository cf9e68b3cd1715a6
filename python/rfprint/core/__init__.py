"""What every part shares: streams, errors, units, channel plans and the model file."""
