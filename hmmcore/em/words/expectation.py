"""Expected counts from compressed data, for a plain matrix of transitions."""

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.sequences import Batch
from hmmcore.em.expectation import Counts
from hmmcore.em.words.compression import Text, compress
from hmmcore.kernels.decoding.words import differentiate_words, multiply_words, smooth_tokens
from hmmcore.kernels.simd import LANES, allocate_aligned
from hmmcore.transitions.chain import Chain

# With fewer states, a pass over the steps is too cheap to repay the compression.
_MIN_STATES, _MAX_STATES = 5, 32
_MAX_STEPS, _MAX_SYMBOLS = 1 << 22, 2048  # These bound the memory.
_MAX_TOKENS, _MIN_RATIO = 1 << 18, 2
# While no transition is less likely than this, no entry that underflows can come to matter.
_LEAST_TRANSITION, _NEGLIGIBLE_COUNT, _LEAST_START = 1e-80, 1e-15, 1e-100


def compress_if_quicker(batch: Batch, n_symbols: int, n_states: int) -> Text | None:
    """Return None unless a pass over the tokens takes well under one over the batch's symbols."""
    steps = len(batch.values)
    is_plain = batch.labels is None and batch.inputs is None and np.diff(batch.bounds).all()
    is_small = steps <= _MAX_STEPS and n_symbols <= _MAX_SYMBOLS
    if not (is_plain and is_small and _MIN_STATES <= n_states <= _MAX_STATES):
        return None
    text = compress(batch.values, batch.bounds, n_symbols)
    is_quicker = text.cost * _MIN_RATIO < steps
    return text if is_quicker and np.diff(text.bounds).max() <= _MAX_TOKENS else None


def count_words(text: Text, weights: Floats | None, chain: Chain, scores: Floats) -> Counts | None:
    """Do the E-step, given each symbol's log densities `scores` (symbols, N).

    The symbol after the last of these means a missing step.

    Returns:
        The counts, whose statistic of the emissions is the weight of each symbol in each state. Or
        None if underflow might matter or a step is impossible, which the usual pass deals with.
    """
    scores = np.vstack([scores, np.zeros(scores.shape[1])])
    (n_symbols, n), graph = scores.shape, chain.part.graph
    weights = np.ones(len(text.bounds) - 1) if weights is None else np.array(weights)
    peaks, first_symbols = scores.max(axis=1), text.tokens[text.bounds[:-1]]
    if not np.isfinite(peaks).all():
        return None
    emitted = np.exp(scores - peaks[:, None])
    starts = chain.start * emitted[first_symbols]
    if (masses := starts.sum(axis=1)).min() < _LEAST_START:
        return None
    matrix = graph.as_dense(chain.part.probabilities)
    raised = np.maximum(matrix, _LEAST_TRANSITION)

    vectors, n_tokens = (0,) * -(-n // LANES), n_symbols + len(text.pairs)
    width, longest = len(vectors) * LANES, int(np.diff(text.bounds).max())
    tables = allocate_aligned((3 * n_tokens * n + longest + 1) * len(vectors))
    matrices, flipped, gradients, messages = np.split(
        tables, np.arange(1, 4) * n_tokens * n * width
    )
    of_symbols = matrices.reshape(-1, n, width)[:n_symbols]
    np.einsum("ij,sj->sij", _widen(raised, width), _widen(emitted, width), out=of_symbols)
    firsts, scales = _widen(starts / masses[:, None], width), np.ones((n_tokens, 2))
    scales[:n_symbols, 1], gradients[:] = peaks, 0.0

    multiply_words(vectors, n, text.pairs, matrices, flipped, scales)
    given = (text.tokens, text.bounds, weights), (matrices, flipped, scales)
    score = smooth_tokens(vectors, (0,) * n, *given, firsts.ravel(), messages, gradients)
    differentiate_words(vectors, n, text.pairs, flipped, scales, gradients)

    moves = gradients.reshape(-1, n, width)[:n_symbols]
    moves *= of_symbols
    transitions, by_symbol = moves.sum(axis=0)[:, :n], (np.ones(n) @ moves)[:, :n]
    is_sound = np.isfinite(transitions).all()
    if not is_sound or transitions[raised > matrix].sum() > _NEGLIGIBLE_COUNT * weights.min():
        return None
    np.add.at(by_symbol, first_symbols, firsts[:, :n])
    return Counts(
        score + float(weights @ (np.log(masses) + peaks[first_symbols])),
        firsts[:, :n].sum(axis=0),
        (transitions * (matrix / raised))[graph.sources, graph.targets],
        (by_symbol[:-1],),
    )


def _widen(rows: Floats, width: int) -> Floats:
    padded = np.zeros((len(rows), width))
    padded[:, : rows.shape[1]] = rows
    return padded
