"""Emission families: the distribution of an observation given the hidden state.

`base.py` has the interfaces, `Emissions` and its conjugate prior `Belief`. Each family has one
file in `continuous/` or `discrete/`, which also holds its conjugate prior if it has one.

To add a family, subclass `Emissions` in a new file in one of those folders; `discrete/poisson.py`
is a short, complete example. "Where to add something" in docs/architecture.md has the checklist.
A family outside this package needs only the subclass, as docs/emissions.md shows.
"""
