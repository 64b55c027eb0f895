"""Estimates a tagger by counting, with smoothing that leaves no sentence impossible."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, say
from hmmapps.pos.conllu import UPOS_TAGS, with_tags_from
from hmmapps.pos.sentence import Column, Sentence
from hmmapps.pos.tagger import Tagger, composed, fingerprint, numbered
from hmmapps.pos.word_classes import ANY_WORD, classes_of, narrowest_class
from hmmcore import HMM, Categorical

Floats = NDArray[np.float64]

MOST_TAGS = 2_000
MOST_EMISSIONS = 16_000_000  # tags x symbols; past it, the rarest words are left to their classes

RARE_COUNT = 10  # words seen this often or less show what unseen ones are like
# Pseudo-counts, each spread like the wider distribution that it smooths towards.
CLASS_SMOOTHING = 4.0
WORD_SMOOTHING = 0.1
TRANSITION_SMOOTHING = 5.0


@dataclass
class Counts:
    """All that is kept of the training text."""

    emissions: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    transitions: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    starts: Counter[str | None] = field(default_factory=Counter)
    fingerprints: set[int] = field(default_factory=set)
    from_conllu: bool = False

    def add(self, sentence: Sentence) -> None:
        self.emissions.update(zip(map(composed, sentence.words), sentence.tags, strict=True))
        self.transitions.update(pairwise(sentence.tags))
        self.starts.update(sentence.tags[:1])
        self.fingerprints.add(fingerprint(sentence))
        self.from_conllu |= sentence.conllu_lines is not None


def train_tagger(sentences: Iterable[Sentence], column: Column = "upos") -> Tagger:
    counts = Counts()
    for sentence in sentences:
        counts.add(with_tags_from(sentence, column))
    lexicon = _lexicon(counts)
    tags = numbered(sorted({tag for seen in lexicon.values() for tag in seen}))
    if not tags:
        raise BadInputError(
            "the input has no tags to learn from; give token TAB tag lines, CoNLL-U or a corpus"
        )
    if len(tags) > MOST_TAGS:
        raise BadInputError(
            f"the input has {len(tags):,} different tags, and the limit is {MOST_TAGS:,}; "
            "does the tag come before the token?"
        )
    if not counts.from_conllu:
        column = "upos" if tags.keys() <= UPOS_TAGS else "xpos"

    start, transitions = _start_and_transitions(counts, tags)
    words, classes, emissions = _emissions(lexicon, tags)
    hmm = HMM(start, transitions, Categorical(emissions), states=tuple(tags))
    return Tagger(hmm, words, classes, column, np.array(sorted(counts.fingerprints), np.int64))


def _lexicon(counts: Counts) -> dict[str, dict[str, int]]:
    """How often each word had each tag, the commonest word first."""
    lexicon: dict[str, dict[str, int]] = defaultdict(dict)
    untagged = 0
    for (word, tag), count in counts.emissions.items():
        if tag is None:
            untagged += count
        else:
            lexicon[word][tag] = count
    if untagged and lexicon:
        say(f"tokens left out for want of a tag: {untagged:,}")
    return dict(sorted(lexicon.items(), key=lambda entry: (-sum(entry[1].values()), entry[0])))


def _start_and_transitions(counts: Counts, tags: dict[str, int]) -> tuple[Floats, Floats]:
    """A missing tag breaks the chain at that token."""
    table = np.zeros((len(tags) + 1, len(tags)))
    for (before, after), count in counts.transitions.items():
        if before is not None and after is not None:
            table[tags[before], tags[after]] = count
    table[-1] = [counts.starts[tag] for tag in tags]
    table = _normalised(table + TRANSITION_SMOOTHING * _normalised(table.sum(axis=0) + 1))
    return table[-1], table[:-1]


def _emissions(
    lexicon: dict[str, dict[str, int]], tags: dict[str, int]
) -> tuple[dict[str, int], dict[str, int], Floats]:
    """The words' symbols, the classes' symbols, and the table of tags x symbols."""
    most_symbols = MOST_EMISSIONS // len(tags)
    totals = np.array([sum(seen.values()) for seen in lexicon.values()])
    rare = dict(compress(lexicon.items(), totals <= RARE_COUNT))
    class_rows, class_tags = _tags_of_classes(rare, tags, most_symbols // 2)
    words = numbered(list(lexicon)[: most_symbols - len(class_rows)])
    classes = numbered(class_rows, start=len(words))
    class_of = np.array([class_rows[narrowest_class(word, class_rows)] for word in lexicon])

    # Good-Turing: unseen words are about as frequent as those seen once.
    unseen = WORD_SMOOTHING + np.bincount(class_of[totals == 1], minlength=len(classes))
    table = np.concatenate(
        [WORD_SMOOTHING * class_tags[class_of[: len(words)]], unseen[:, None] * class_tags]
    )
    for (word, seen), row in zip(lexicon.items(), class_of.tolist(), strict=True):
        for tag, count in seen.items():
            table[words.get(word, len(words) + row), tags[tag]] += count
    table /= table.sum(axis=0)
    return words, classes, table.T


def _tags_of_classes(
    rare: dict[str, dict[str, int]], tags: dict[str, int], most_classes: int
) -> tuple[dict[str, int], Floats]:
    """Each class's row, and P(tag | class) among rare words, smoothed towards the wider class."""
    nests = [classes_of(word) for word in rare]
    # A wider class is no smaller and is met earlier, so it is kept if a narrower one is.
    largest = Counter(chain([ANY_WORD], *nests)).most_common(most_classes)
    rows = numbered(name for name, _ in largest)
    cells = [
        rows[name] * len(tags) + tags[tag]
        for nest, seen in zip(nests, rare.values(), strict=True)
        for name in nest
        if name in rows
        for tag in seen
    ]
    tally = np.bincount(np.array(cells, np.intp), minlength=len(rows) * len(tags))
    shares = tally.reshape(len(rows), len(tags)).astype(np.float64)
    shares[0] = _normalised(shares[0] + 1 / len(tags))
    for depth in range(1, max(map(len, nests), default=0)):
        wider = {
            rows[nest[depth]]: rows[nest[depth - 1]]
            for nest in nests
            if depth < len(nest) and nest[depth] in rows
        }
        inner, outer = list(wider), list(wider.values())
        shares[inner] = _normalised(shares[inner] + CLASS_SMOOTHING * shares[outer])
    return rows, shares


def _normalised(counts: NDArray[Any]) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares
