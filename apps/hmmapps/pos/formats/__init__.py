"""Sentences, and the files and corpora that hold them."""
