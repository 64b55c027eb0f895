"""Readers and writers of tagged and raw text, and access to NLTK's corpora."""
