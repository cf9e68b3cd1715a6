"""One-class detectors. Each trainer sits beside the scorer of what it learns."""
