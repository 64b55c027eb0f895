"""The common case: an adapter that gives each row of a recording a label, with one HMM."""
