"""The two gene finders, `microbial` and `spliced`, and the choice between them."""
