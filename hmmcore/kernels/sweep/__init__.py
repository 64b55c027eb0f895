"""The recursion behind forward, backward and Viterbi, and the pieces of one of its steps."""
