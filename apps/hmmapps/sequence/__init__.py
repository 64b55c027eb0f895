"""`SequenceAdapter`, for the common case in which one HMM labels each row of a sequence."""
