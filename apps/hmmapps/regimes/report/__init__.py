"""What `hmm report regimes` writes, and its peers."""
