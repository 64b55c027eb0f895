"""Read reference annotations, and write predicted genes."""
