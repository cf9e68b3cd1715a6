"""What is followed from packet to packet: carriers, evidence and states."""
