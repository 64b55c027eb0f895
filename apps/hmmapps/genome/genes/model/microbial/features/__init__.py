"""The inputs of the two networks: one corrects the scores of candidates, one gives confidences."""
