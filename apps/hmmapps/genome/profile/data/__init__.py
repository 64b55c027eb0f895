"""The objects of `hmm profile`: alphabets, sequences, alignments, profiles and hits."""
