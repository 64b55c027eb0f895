"""The plots of `label` (in `prices`) and of `evaluate` (in `scores`)."""
