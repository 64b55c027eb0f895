"""The kinds of model: `HMM`, `FactorialHMM`, `Lattice`, `Segments` and `Profile`."""
