"""Results from the messages of a sweep: likelihoods, posterior probabilities and paths."""
