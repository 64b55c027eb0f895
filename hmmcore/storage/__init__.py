"""Model files. This layer knows no model: each registers how it is encoded."""
