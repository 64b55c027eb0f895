"""Stationary distributions, by methods that never subtract.

Every entry is then accurate in relative terms, however weakly the states are joined.

    distribution.py  any chain: its closed classes, and how likely each is to be reached
    sparse.py        a large irreducible chain, made smaller or else iterated
    dense.py         a small one, by the Grassmann-Taksar-Heyman (GTH) algorithm; and the gradient
"""
