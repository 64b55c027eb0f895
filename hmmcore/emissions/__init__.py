"""Emission families: the distribution of an observation given the hidden state.

`base.py` has the interfaces, `Emissions` and its conjugate prior `Belief`. Each family has one
file in `continuous/` or `discrete/`, which also holds its conjugate prior if it has one.

To add a family:

1. Subclass `Emissions` in a new file in one of those folders. `discrete/poisson.py` is a short,
   complete example.
2. Import the class in `hmmcore/__init__.py` and add it to `__all__`. Defining it is enough to
   register it for model files.
3. Add an instance to `BUILT_IN` in `tests/hmmcore/testing/test_family_kit.py`, which runs
   `hmmcore.testing.check_family` on it, and a row to the table in `docs/emissions.md`.

A family outside this package needs only the subclass; `docs/emissions.md` shows one.
"""
