"""The taggers: their training, and the search that they share."""
