"""From a ticker, or a file as its source wrote it, to checked series. Start at `inputs`."""
