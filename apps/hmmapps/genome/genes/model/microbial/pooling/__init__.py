"""Sort records into pools that share a composition and a genetic code, and so a model."""
