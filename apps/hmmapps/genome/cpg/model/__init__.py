"""The two CpG island models, their training, and island calling."""
