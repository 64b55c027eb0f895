"""The CpG island models: their training, and the islands that they call."""
