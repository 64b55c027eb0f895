"""What is read from a swept trellis: likelihoods, posterior probabilities and paths."""
