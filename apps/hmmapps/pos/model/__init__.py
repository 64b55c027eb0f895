"""The taggers: the hybrid and textbook models, their training, and the decoding they share."""
