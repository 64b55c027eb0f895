"""Sentences and their tags, which the readers, the models and the writers exchange."""
