"""The recursions of a profile HMM, whose columns each have a match, insert and delete state."""
