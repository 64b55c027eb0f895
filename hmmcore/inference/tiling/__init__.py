"""Inference in tiles that fit the cache: how they are cut, solved and joined."""
