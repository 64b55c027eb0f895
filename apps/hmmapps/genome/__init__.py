"""Apps for DNA, and the readers that they share."""
