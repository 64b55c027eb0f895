"""What `evaluate` measures and draws. Start at `scorecard`."""
