"""Baum-Welch on raw text, held close to what tagged text and a dictionary say.

Left alone, it raises the likelihood by giving tags new meanings, and accuracy falls. So words from
tagged text keep their tags, raw text counts for less, and it stops early.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from hmmapps import track
from hmmapps.pos.model.corpus import composed
from hmmapps.pos.model.scorer import Corpus, Grammar, Ints
from hmmapps.pos.model.textbook.counting import count_words, legal_pairs
from hmmapps.pos.model.textbook.emissions import Classes, emissions_of, smoothed
from hmmapps.pos.model.textbook.model import Textbook
from hmmapps.pos.model.textbook.sparse import Sparse
from hmmapps.pos.model.textbook.symbols import Symbols, known_spelling, numbered
from hmmapps.pos.model.textbook.transitions import count_moves, moves_of

Dictionary = Mapping[str, Collection[str]]

GUESS_WEIGHT = 2.0  # pseudo-counts for a new word's tags, from its class or the dictionary
LEAST_GUESS = 0.01  # less likely tags cost much time and are seldom learnt
OVERLAP, VARIANT_WEIGHT = 0.7, 0.05
BEAM = 9.0
TOKENS_IN_A_BLOCK = 5_000
# Passes; the weight of raw text's transitions; the power that a word's shares of tags are raised
# to, since a real word has few tags.
WITH_TAGGED_TEXT = (5, 0.03, 1.5)
WITH_A_DICTIONARY_ALONE = (10, 1.0, 1.2)


def baum_welch(
    tagged: Corpus, raw: Corpus, dictionary: Dictionary, order: int, grammar: Grammar | None
) -> Textbook:
    """`tagged` may have no sentences, but it lists all the tags."""
    n_tags, legal = len(tagged.tags), legal_pairs(grammar, len(tagged.tags))
    passes, weight, power = WITH_TAGGED_TEXT if len(tagged.lengths) else WITH_A_DICTIONARY_ALONE
    lexicon = count_words(tagged)
    seen = np.unique(lexicon.rows)
    known = [*(tagged.vocabulary[word] for word in seen.tolist()), *map(composed, dictionary)]
    words, lexicon = _with_new_words(known, raw), lexicon.take(seen)
    text = Symbols(words, []).of(words_of(raw), raw.lengths)
    was_tagged = np.arange(len(words)) < len(seen)
    in_raw = np.bincount(text, minlength=len(words))
    totals = lexicon.row_sums(len(words)) + in_raw

    listed = _listed(dictionary, numbered(words), numbered(tagged.tags))
    spread = listed.times(listed.shares() * (np.maximum(in_raw, 1) * ~was_tagged)[listed.rows])
    classes = Classes(words, Sparse.summing(lexicon.times(), spread), n_tags)
    class_of = classes.of(words)
    given = _given_tags(smoothed(lexicon, classes, class_of), lexicon, listed, len(words))
    given_moves = count_moves(tagged.tag_numbers, tagged.lengths, n_tags + 1, order)
    if dictionary:
        # Runs of words with a single tag show what tags mean. From even transitions instead, a rare
        # tag takes over a common word that may have it, since it can give that word all its mass.
        only_tag, is_sure = np.full(len(words), -1), listed.values == 1
        is_sure &= listed.where(is_sure).row_sums(len(words))[listed.rows] == 1
        only_tag[listed.rows[is_sure]] = listed.columns[is_sure]
        sure_moves = count_moves(only_tag[text], raw.lengths, n_tags + 1, order)
        given_moves = Sparse.summing(given_moves.times(), sure_moves.times(weight))
    symbols = Symbols(words, classes.names)

    def model_of(beliefs: Sparse, moves: Sparse) -> Textbook:
        counts = Sparse(beliefs.rows, beliefs.columns, beliefs.shares())
        counts = Sparse(*counts.times(np.maximum(totals, 0.5)[counts.rows]))
        emissions = emissions_of(counts, totals, classes, class_of, grammar)
        return Textbook(order, tagged.tags, symbols, emissions, moves, legal, was_tagged)

    model = model_of(given, given_moves)
    for _ in track(range(passes), "Baum-Welch"):
        emitted, moves = expected_counts(model, text, raw.lengths)
        sharp = Sparse(emitted.rows, emitted.columns, emitted.shares() ** power)
        learnt = (sharp.rows, sharp.columns, sharp.shares() * (in_raw * ~was_tagged)[sharp.rows])
        model = model_of(
            Sparse.summing(given.times(), learnt),
            Sparse.summing(given_moves.times(), moves.times(weight)),
        )
    return model


def expected_counts(model: Textbook, text: Ints, lengths: Ints) -> tuple[Sparse, Sparse]:
    """The E-step: how often each symbol has each tag, and each move is made."""
    emitted, uses = np.zeros(len(model.emissions.rows)), np.zeros(model.chain.table.size)
    # Taking from a table of cell numbers shows which cell each candidate came from.
    cells = Sparse(model.emissions.rows, np.arange(len(emitted)), model.emissions.values)
    for tokens, sizes in blocks(lengths):
        found = model.lattice_of_symbols(text[tokens], sizes, None).posterior(BEAM, cells=True)
        np.add.at(emitted, cells.take(text[tokens]).columns, found.candidates)
        np.add.at(uses, found.cells, found.cell_counts)
    by_symbol = Sparse(model.emissions.rows, model.emissions.columns, emitted)
    return by_symbol.where(emitted > 0), moves_of(uses, model.chain, model.order)


def blocks(lengths: Ints) -> Iterator[tuple[slice, Ints]]:
    """Tokens and lengths, a few sentences at a time. A very long sentence is cut."""
    total, starts = int(lengths.sum()), np.cumsum(lengths) - lengths
    start = 0
    while start < total:
        end = min(start + TOKENS_IN_A_BLOCK, total)
        inside = starts[starts.searchsorted(start, "right") : starts.searchsorted(end, "right")]
        if end < total and len(inside):
            end, inside = int(inside[-1]), inside[:-1]
        yield slice(start, end), np.diff(inside, prepend=start, append=end)
        start = end


def words_of(corpus: Corpus) -> list[str]:
    return list(map(corpus.vocabulary.__getitem__, corpus.word_numbers.tolist()))


def _with_new_words(known: list[str], raw: Corpus) -> list[str]:
    words, firsts = dict.fromkeys(known), np.cumsum(raw.lengths) - raw.lengths
    inner, first = np.delete(raw.word_numbers, firsts), raw.word_numbers[firsts]
    for is_first, numbers in (False, inner), (True, first):
        for word in map(raw.vocabulary.__getitem__, np.unique(numbers).tolist()):
            if known_spelling(word, is_first, words) is None:
                words[word] = None
    return list(words)


def _listed(dictionary: Dictionary, words: dict[str, int], tags: dict[str, int]) -> Sparse:
    """1 for each tag of a word, but less for a rarer variant of another of its tags.

    A variant, such as Brown's AT-HL beside AT, has fewer words, and shares most of them.
    """
    cells = {(words[composed(w)], tags[tag]) for w, listed in dictionary.items() for tag in listed}
    rows, columns = np.array(list(cells), np.int64).reshape(-1, 2).T
    listed = Sparse.summing((rows, columns, np.ones(len(rows))))
    others, shared = listed.take(listed.rows), np.zeros((len(tags), len(tags)))
    pairs = listed.columns[others.rows], others.columns
    np.add.at(shared, pairs, 1)
    sizes = shared.diagonal()
    is_variant = (shared >= OVERLAP * sizes[:, None]) & (sizes > sizes[:, None])
    listed.values[others.rows[is_variant[pairs]]] = VARIANT_WEIGHT
    return listed


def _given_tags(guessed: Sparse, lexicon: Sparse, listed: Sparse, n_words: int) -> Sparse:
    """Counts and pseudo-counts. A word in the dictionary has no tag by guesswork."""
    is_new, is_listed = lexicon.row_sums(n_words) == 0, listed.row_sums(n_words) > 0
    guessed = guessed.where(~is_new[guessed.rows] | (guessed.shares() >= LEAST_GUESS))
    scales = np.where(is_new, GUESS_WEIGHT / guessed.row_sums(n_words), 1) * ~is_listed
    return Sparse.summing(
        guessed.times(scales[guessed.rows]),
        lexicon.where(is_listed[lexicon.rows]).times(),
        listed.times(listed.shares() * np.where(is_new, GUESS_WEIGHT, 0.5)[listed.rows]),
    )
