"""From a price file, as its source wrote it, to a checked series. Start at `files`."""
