"""Read reference annotations and hints, and write predicted genes."""
