"""The one recursion behind forward, backward and Viterbi, and the pieces of one time step."""
