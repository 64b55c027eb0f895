"""The five kinds of model, side by side.

`HMM` (hmm.py; saved and loaded by files.py)
    Use for: most tasks. Every emission family and kind of transitions plugs into it.
    Trellis: the same states at every step, with dense, sparse or time-varying transitions.
    Methods: log_likelihood, viterbi, n_best, filter, smooth, sample, forecast, fit, save.

`FactorialHMM` (factorial/)
    Use for: several independent sources that add up to one signal.
    Trellis: every combination of the chains' states or, approximately, one chain at a time.
    Methods: log_likelihood, viterbi, smooth, approximate, sample, fit, save.

`Lattice`
    Use for: hundreds of labels with a few candidates at each step, as in tagging.
    Trellis: pairs of neighbouring candidates, for second-order scores.
    Methods: viterbi, n_best, posterior, restricted.

`Segments`
    Use for: candidate segments that are scored as wholes, such as genes (a generalised HMM).
    Trellis: the segments, joined by gaps that are scored by their lengths.
    Methods: viterbi, posterior, log_totals.

`Profile`
    Use for: finding the members of a sequence family (a profile HMM).
    Trellis: a match, an insert and a silent delete state for each column.
    Methods: log_odds, viterbi, align, sample_paths, coverage, counts, usage, best_diagonals.

The first two hold probabilities and learn them. The last three search with scores that the caller
supplies, and return the posteriors or expected counts that the caller needs for learning.
"""
