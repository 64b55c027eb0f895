"""The reports of `hmm pos` and `hmm ner`, and the corpora and peers that they share."""
