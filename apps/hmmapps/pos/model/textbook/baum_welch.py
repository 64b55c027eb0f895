"""Baum-Welch on raw text, regularised towards the tagged text and the tag dictionary.

Unconstrained, EM raises the likelihood by repurposing tags, and accuracy falls. So words from the
tagged text keep their tag distributions, raw text is down-weighted, and EM stops early.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from hmmapps import track
from hmmapps.pos.data.sentence import to_nfc
from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import Corpus
from hmmapps.pos.model.textbook.counting import count_word_tags, get_legal_transitions
from hmmapps.pos.model.textbook.emissions import (
    UnknownWordModel,
    estimate_emissions,
    smooth_lexicon,
)
from hmmapps.pos.model.textbook.model import TextbookHMM
from hmmapps.pos.model.textbook.sparse import SparseMatrix
from hmmapps.pos.model.textbook.symbols import Symbols, assign_ids, find_known_form
from hmmapps.pos.model.textbook.transitions import collect_transition_counts, count_transitions
from hmmcore.arrays import Ints

Dictionary = Mapping[str, Collection[str]]

PRIOR_WEIGHT = 2.0  # pseudo-counts for an unknown word's tags, from its class or the dictionary
MIN_PRIOR_PROBABILITY = 0.01  # less likely tags cost much time and are seldom learnt
VARIANT_OVERLAP, VARIANT_WEIGHT = 0.7, 0.05
BEAM = 9.0
TOKENS_PER_BLOCK = 5_000
# Iterations; the weight of the raw text's transition counts; and the exponent that sharpens
# P(tag | word), since a real word has few tags.
WITH_TAGGED_TEXT = (5, 0.03, 1.5)
WITH_A_DICTIONARY_ALONE = (10, 1.0, 1.2)


def baum_welch(
    tagged: Corpus,
    raw: Corpus,
    dictionary: Dictionary,
    order: int,
    constraints: BioConstraints | None,
) -> TextbookHMM:
    """Train an HMM on `raw`. `tagged` may have no sentences, but must list the whole tag set."""
    n_tags, legal = len(tagged.tags), get_legal_transitions(constraints, len(tagged.tags))
    iterations, weight, power = WITH_TAGGED_TEXT if len(tagged.lengths) else WITH_A_DICTIONARY_ALONE
    lexicon = count_word_tags(tagged)
    seen = np.unique(lexicon.rows)
    known = [*(tagged.vocabulary[word] for word in seen.tolist()), *map(to_nfc, dictionary)]
    words, lexicon = _extend_vocabulary(known, raw), lexicon.take(seen)
    text = Symbols(words, []).encode(list_tokens(raw), raw.lengths)
    was_tagged = np.arange(len(words)) < len(seen)
    in_raw = np.bincount(text, minlength=len(words))
    totals = lexicon.row_sums(len(words)) + in_raw

    listed = _encode_dictionary(dictionary, assign_ids(words), assign_ids(tagged.tags))
    spread = listed.to_triplets(
        listed.row_fractions() * (np.maximum(in_raw, 1) * ~was_tagged)[listed.rows]
    )
    classes = UnknownWordModel(
        words, SparseMatrix.from_triplets(lexicon.to_triplets(), spread), n_tags
    )
    class_ids = classes.encode(words)
    prior_counts = _build_prior_counts(
        smooth_lexicon(lexicon, classes, class_ids), lexicon, listed, len(words)
    )
    prior_transitions = count_transitions(tagged.tag_ids, tagged.lengths, n_tags + 1, order)
    if dictionary:
        # Start the transitions from runs of unambiguous words. From uniform transitions, a rare tag
        # takes over a common word that may have it, since it can give that word all its mass.
        only_tag, is_unambiguous = np.full(len(words), -1), listed.values == 1
        is_unambiguous &= listed.where(is_unambiguous).row_sums(len(words))[listed.rows] == 1
        only_tag[listed.rows[is_unambiguous]] = listed.columns[is_unambiguous]
        unambiguous_transitions = count_transitions(only_tag[text], raw.lengths, n_tags + 1, order)
        prior_transitions = SparseMatrix.from_triplets(
            prior_transitions.to_triplets(), unambiguous_transitions.to_triplets(weight)
        )
    symbols = Symbols(words, classes.names)

    def run_m_step(tag_counts: SparseMatrix, transition_counts: SparseMatrix) -> TextbookHMM:
        counts = SparseMatrix(tag_counts.rows, tag_counts.columns, tag_counts.row_fractions())
        counts = SparseMatrix(*counts.to_triplets(np.maximum(totals, 0.5)[counts.rows]))
        emissions = estimate_emissions(counts, totals, classes, class_ids, constraints)
        return TextbookHMM(
            order, tagged.tags, symbols, emissions, transition_counts, legal, was_tagged
        )

    model = run_m_step(prior_counts, prior_transitions)
    for _ in track(range(iterations), "Baum-Welch"):
        emitted, transition_counts = expected_counts(model, text, raw.lengths)
        sharpened = SparseMatrix(emitted.rows, emitted.columns, emitted.row_fractions() ** power)
        learnt = (
            sharpened.rows,
            sharpened.columns,
            sharpened.row_fractions() * (in_raw * ~was_tagged)[sharpened.rows],
        )
        model = run_m_step(
            SparseMatrix.from_triplets(prior_counts.to_triplets(), learnt),
            SparseMatrix.from_triplets(
                prior_transitions.to_triplets(), transition_counts.to_triplets(weight)
            ),
        )
    return model


def expected_counts(
    model: TextbookHMM, text: Ints, lengths: Ints
) -> tuple[SparseMatrix, SparseMatrix]:
    """Run the E-step: return the expected (symbol, tag) counts and transition counts."""
    emitted, cell_counts = np.zeros(len(model.emissions.rows)), np.zeros(model.chain.table.size)
    # Taking from a table of cell numbers shows which cell each candidate came from.
    cells = SparseMatrix(model.emissions.rows, np.arange(len(emitted)), model.emissions.values)
    for tokens, sizes in split_into_blocks(lengths):
        posterior = model.lattice_from_symbols(text[tokens], sizes, None).posterior(
            BEAM, cells=True
        )
        np.add.at(emitted, cells.take(text[tokens]).columns, posterior.candidates)
        np.add.at(cell_counts, posterior.cells, posterior.cell_counts)
    by_symbol = SparseMatrix(model.emissions.rows, model.emissions.columns, emitted)
    return by_symbol.where(emitted > 0), collect_transition_counts(
        cell_counts, model.chain, model.order
    )


def split_into_blocks(lengths: Ints) -> Iterator[tuple[slice, Ints]]:
    """Yield the token slice and sentence lengths of each block. A very long sentence is split."""
    total, starts = int(lengths.sum()), np.cumsum(lengths) - lengths
    start = 0
    while start < total:
        end = min(start + TOKENS_PER_BLOCK, total)
        inside = starts[starts.searchsorted(start, "right") : starts.searchsorted(end, "right")]
        if end < total and len(inside):
            end, inside = int(inside[-1]), inside[:-1]
        yield slice(start, end), np.diff(inside, prepend=start, append=end)
        start = end


def list_tokens(corpus: Corpus) -> list[str]:
    return list(map(corpus.vocabulary.__getitem__, corpus.word_ids.tolist()))


def _extend_vocabulary(known: list[str], raw: Corpus) -> list[str]:
    words, firsts = dict.fromkeys(known), np.cumsum(raw.lengths) - raw.lengths
    inner, first = np.delete(raw.word_ids, firsts), raw.word_ids[firsts]
    for is_first, ids in (False, inner), (True, first):
        for word in map(raw.vocabulary.__getitem__, np.unique(ids).tolist()):
            if find_known_form(word, is_first, words) is None:
                words[word] = None
    return list(words)


def _encode_dictionary(
    dictionary: Dictionary, words: dict[str, int], tags: dict[str, int]
) -> SparseMatrix:
    """Return a words x tags matrix of 1 for each listed tag, and less for a variant tag.

    A variant, such as Brown's AT-HL beside AT, has fewer words than another of the word's tags, and
    shares most of them with it.
    """
    cells = {(words[to_nfc(w)], tags[tag]) for w, listed in dictionary.items() for tag in listed}
    rows, columns = np.array(list(cells), np.int64).reshape(-1, 2).T
    listed = SparseMatrix.from_triplets((rows, columns, np.ones(len(rows))))
    others, shared = listed.take(listed.rows), np.zeros((len(tags), len(tags)))
    pairs = listed.columns[others.rows], others.columns
    np.add.at(shared, pairs, 1)
    sizes = shared.diagonal()
    is_variant = (shared >= VARIANT_OVERLAP * sizes[:, None]) & (sizes > sizes[:, None])
    listed.values[others.rows[is_variant[pairs]]] = VARIANT_WEIGHT
    return listed


def _build_prior_counts(
    smoothed_counts: SparseMatrix, lexicon: SparseMatrix, listed: SparseMatrix, n_words: int
) -> SparseMatrix:
    """Return the words x tags counts and pseudo-counts that every M-step starts from.

    A word in the dictionary gets no tags from the unknown-word model.
    """
    is_unknown, is_listed = lexicon.row_sums(n_words) == 0, listed.row_sums(n_words) > 0
    smoothed_counts = smoothed_counts.where(
        ~is_unknown[smoothed_counts.rows]
        | (smoothed_counts.row_fractions() >= MIN_PRIOR_PROBABILITY)
    )
    scales = np.where(is_unknown, PRIOR_WEIGHT / smoothed_counts.row_sums(n_words), 1) * ~is_listed
    return SparseMatrix.from_triplets(
        smoothed_counts.to_triplets(scales[smoothed_counts.rows]),
        lexicon.where(is_listed[lexicon.rows]).to_triplets(),
        listed.to_triplets(
            listed.row_fractions() * np.where(is_unknown, PRIOR_WEIGHT, 0.5)[listed.rows]
        ),
    )
