"""With no model given: choose a shipped species, or train on the DNA itself."""
