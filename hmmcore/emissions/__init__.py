"""Emission families: the distribution of an observation given the hidden state.

`base.py` has the interfaces, `Emissions` and its conjugate prior `Belief`. Each family has a file
in `continuous/`, `bounded/` or `discrete/`, which also holds its conjugate prior if it has one.
`independent.py` and `zero_inflated.py` have the families that are made of others. The other files
here hold what several families share.

To add a family, subclass `Emissions` in a new file in one of those folders; `discrete/poisson.py`
is a short, complete example. "Where to add something" in docs/architecture.md has the checklist.
A family outside this package needs only the subclass, as docs/emissions.md shows.
"""
