"""Likelihoods, filtering, smoothing, decoding and forecasts for a given model."""
