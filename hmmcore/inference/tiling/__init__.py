"""Inference in tiles that fit the cache: how they are planned, solved and joined.

`hmmcore.kernels` defines tile, lane, row and place. A *job* is a run of tiles that one thread
takes in order.
"""
