"""The usual definition of a CpG island (Gardiner-Garden and Frommer 1987)."""

MIN_LENGTH = 200
MIN_GC_CONTENT = 0.5
MIN_OBSERVED_TO_EXPECTED = 0.6
