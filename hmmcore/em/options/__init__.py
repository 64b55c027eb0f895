"""The options of a fit: a prior, frozen and tied parameters, and a stationary start."""
