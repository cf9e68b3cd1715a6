"""Where results go: logs, packet captures, brokers and plots."""
