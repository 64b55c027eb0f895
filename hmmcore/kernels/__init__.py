"""The recursions, compiled by numba. They see only arrays, and trust callers to have checked them.

Where each recursion is:

    sweep/recursion.py      forward (alpha), backward (beta) and Viterbi (delta), as one loop
    sweep/step.py           one time step of that loop; the rest of sweep/ holds its pieces
    decoding/likelihood.py  the log-likelihood, from the scaling factors
    decoding/posterior.py   filtered and smoothed probabilities (gamma), transition counts (xi)
    decoding/gradients.py   the derivatives of each step's log-likelihood
    decoding/paths.py       Viterbi traceback, backward sampling, n best, simulation
    decoding/beam.py        Viterbi with beam pruning
    decoding/words.py       forward-backward over compressed data, a word of many steps at a time
    decoding/ages.py        forward-backward over the ages of a semi-Markov chain, for EM
    lattice.py              second-order forward-backward and Viterbi over candidate labels
    segments.py             forward and Viterbi over candidate segments (a generalised HMM)
    profile/                profile HMMs, with match, insert and delete states

`fused/` runs these in turn within one call: for a short sequence, for a job of many tiles, and for
many small models side by side.
`densities.py`, `missing.py` and `normalise.py` serve the emission families and the M-step.
`jit.py`, `numba_hooks.py`, `caching/`, `simd.py` and `elementary.py` are the compiler's side.

Formulas mostly use Rabiner's letters. q_t is the state at step t, pi_i a start probability, a_ij a
transition probability, b_j(t) the emission probability in state j, and psi a back pointer. Two
differ: the observation x_t is his O_t, and c_t, the sum that step t is divided by, is the
reciprocal of his c_t. n is the number of expanded states, which for a plain matrix is that of the
model's states.

The layout in memory has a few terms of its own:

    tile    A stretch of consecutive steps that fits the processor's cache. It may hold many
            sequences, or a part of one.
    lane    One of the `LANES` = 8 numbers of a SIMD vector. A tile is *folded* into eight runs of
            consecutive steps, one in each lane, so that one instruction advances them all.
    row     The eight steps that are processed together: step t is in row `t % rows` of lane
            `t // rows`.
    place   A step's index in a folded array, `row * LANES + lane`. The places after the tile's
            last step are padding.
    slot    An offset into an array, counted in vectors. An array of shape (rows, stride, LANES)
            is passed flat, with state j of row r in slot `r * stride + j`.
    cut     A boundary between two sequences. `cuts[row]` has a bit set for each lane in which a
            sequence starts at that row.
    sweep   One forward, backward or Viterbi pass over a tile.
"""
