"""Learns morphological features, by maximising log P(true analyses | words, true tags).

Each token sees the lexicon without its own occurrence (leave-one-out), so that the weights meet
rare and unknown words as they will at test time.
"""

from array import array
from collections import Counter, defaultdict
from itertools import count

import numpy as np

from hmmapps import BadInputError, track
from hmmapps.pos.data.conllu import select_tag_column
from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.model.corpus import Corpus
from hmmapps.pos.model.hybrid.characters import to_lower_case
from hmmapps.pos.model.hybrid.weights import quantise
from hmmapps.pos.model.morphology.bundles import read_bundles, split_bundle
from hmmapps.pos.model.morphology.kernels import scoring
from hmmapps.pos.model.morphology.kernels.templates import ADPOSITION, CLAUSE_END, OTHER, VERB
from hmmapps.pos.model.morphology.lexicon import Lexicon
from hmmapps.pos.model.morphology.model import MorphologyModel, build_trellis
from hmmcore.arrays import Array, Ints

_EPOCHS, _BATCH_TOKENS, _INITIAL_SQUARES = 4, 300, 0.4
_MAX_SENTENCE_LENGTH = 250  # A longer one is cut, since one gradient step on it would overshoot.
_ROLES = {"ADP": ADPOSITION, "VERB": VERB, "AUX": VERB, "PUNCT": CLAUSE_END, "SCONJ": CLAUSE_END}


class MorphologyTrainer:
    """Collects the features of the sentences that go into a `Corpus`, and then learns them."""

    def __init__(self) -> None:
        self._bundles: dict[str, int] = defaultdict(count().__next__)
        self._bundle_ids = array("i")  # -1 for a token whose input has no place for features
        self._upos: Counter[tuple[str | None, str | None]] = Counter()

    def add(self, sentence: Sentence) -> None:
        """Note the next sentence of the corpus."""
        bundles = read_bundles(sentence)
        if bundles is None:
            self._bundle_ids.extend(array("i", [-1]) * len(sentence.words))
            return
        if len(bundles) != len(sentence.words):
            raise BadInputError(f"the features do not match the words {sentence.words!r:.200}")
        self._bundle_ids.fromlist([*map(self._bundles.__getitem__, bundles)])
        if sentence.column != "upos":
            upos = select_tag_column(sentence, "upos").tags
            self._upos.update(zip(sentence.tags, upos, strict=True))

    def train(self, corpus: Corpus, tags: list[str]) -> MorphologyModel | None:
        """Return the model for a tagger with these `tags`, or None if no word has features."""
        bundles, bundle_ids = np.unique(
            np.array(["|".join(split_bundle(bundle)) for bundle in self._bundles], object),
            return_inverse=True,
        )
        given = np.array(self._bundle_ids, np.int64)
        is_kept = (given >= 0) & (corpus.tag_ids >= 0)
        given = bundle_ids[given[is_kept]]
        if not any(bundles[np.unique(given)]):
            return None
        words, word_ids = np.unique(
            np.array(to_lower_case(corpus.vocabulary), object), return_inverse=True
        )
        word_ids = word_ids[corpus.word_ids[is_kept]]
        tag_ids = np.array([*map(tags.index, corpus.tags)])[corpus.tag_ids[is_kept]]
        analyses, golds = np.unique(tag_ids * len(bundles) + given, return_inverse=True)
        cells, counts = np.unique(word_ids * len(analyses) + golds, return_counts=True)
        lexicon = Lexicon(
            words.tolist(),
            bundles[analyses % len(bundles)].tolist(),
            (analyses // len(bundles)).astype(np.int32),
            np.column_stack([*np.divmod(cells, len(analyses)), counts]).astype(np.int32),
            self._find_roles(tags),
        )
        ends = is_kept.cumsum()[corpus.lengths.cumsum() - 1]
        return MorphologyModel(lexicon, _fit_weights(lexicon, ends, word_ids, tag_ids, golds))

    def _find_roles(self, tags: list[str]) -> Array:
        """Give each tag the role of its commonest UPOS tag."""
        upos = {tag: universal for (tag, universal), _ in reversed(self._upos.most_common())}
        return np.array([_ROLES.get(upos.get(tag) or tag, OTHER) for tag in tags], np.int32)


def _fit_weights(lexicon: Lexicon, ends: Ints, words: Ints, tags: Ints, golds: Ints) -> Array:
    """Run minibatch AdaGrad over the sentences that end at `ends`, and round the weights."""
    rng, n_tokens = np.random.default_rng(0), len(golds)
    weights = np.zeros((1 << min(max((32 * n_tokens).bit_length(), 12), 21), 2), np.float32)
    weights[:, 1], sums = _INITIAL_SQUARES, np.zeros(lexicon.n_values + 1)
    sizes = np.diff(ends, prepend=0)
    positions = np.arange(n_tokens) - (ends - sizes).repeat(sizes)
    starts = np.flatnonzero(positions % _MAX_SENTENCE_LENGTH == 0)
    sizes = np.diff(starts, append=n_tokens)
    for _ in track(range(_EPOCHS), "epochs of features"):
        order = rng.permutation(len(starts))
        cuts = np.flatnonzero(np.diff(sizes[order].cumsum() // _BATCH_TOKENS)) + 1
        for batch in np.split(order, cuts):
            lengths = sizes[batch]
            tokens = (starts[batch] - lengths.cumsum() + lengths).repeat(lengths)
            tokens += np.arange(len(tokens))
            text = (lexicon.spellings, words[tokens], tags[tokens], golds[tokens])
            lattice, n_steps, steps = build_trellis(lexicon, weights, lengths, text)
            found = lattice.posterior()
            posteriors = found.candidates, found.pairs
            scoring.update_weights(
                n_steps, text, lexicon.inventory, weights, steps, posteriors, sums
            )
    return quantise(weights[:, 0], unit=1)
