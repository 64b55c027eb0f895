"""Many chains whose contributions add up to one signal."""
