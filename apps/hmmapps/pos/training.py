"""Estimates a tagger by counting, with smoothing that leaves no sentence impossible."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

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

RARE_COUNT = 3  # words seen this often or less show what unseen ones are like
FEWEST_WORDS_IN_A_CLASS = 3
# Pseudo-counts, each spread like the wider distribution that it smooths towards.
CLASS_SMOOTHING = 5.0
WORD_SMOOTHING = 0.3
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

    start, transitions = _chain(counts, tags)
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


def _chain(counts: Counts, tags: dict[str, int]) -> tuple[Floats, Floats]:
    """Start and transition probabilities. A missing tag breaks the chain at that token."""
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
    rare = {word: seen for word, seen in lexicon.items() if sum(seen.values()) <= RARE_COUNT}
    class_tags = _tags_of_classes(rare, tags, most_symbols // 4)
    words = numbered(list(lexicon)[: most_symbols - len(class_tags)])
    classes = numbered(class_tags, start=len(words))

    table = np.zeros((len(words) + len(classes), len(tags)))
    # Good-Turing: unseen words are about as frequent as those seen once.
    unseen = dict.fromkeys(classes, WORD_SMOOTHING)
    for word, seen in lexicon.items():
        name = narrowest_class(word, classes)
        if word in words:
            table[words[word]] = WORD_SMOOTHING * class_tags[name]
            unseen[name] += sum(seen.values()) == 1
        for tag, count in seen.items():
            table[words.get(word, classes[name]), tags[tag]] += count
    for name, symbol in classes.items():
        table[symbol] += unseen[name] * class_tags[name]
    table /= table.sum(axis=0)
    return words, classes, table.T


def _tags_of_classes(
    rare: dict[str, dict[str, int]], tags: dict[str, int], most_classes: int
) -> dict[str, Floats]:
    """P(tag | class) among rare words, each class smoothed towards the next wider one."""
    members: dict[str, list[int]] = defaultdict(list)
    sizes: Counter[str] = Counter()
    wider: dict[str, str] = {}
    for word, seen in rare.items():
        codes = [tags[tag] for tag in seen]
        for outer, name in pairwise([ANY_WORD, *classes_of(word)]):
            members[name] += codes
            sizes[name] += 1
            wider[name] = outer

    def tally(name: str) -> NDArray[np.intp]:
        return np.bincount(np.array(members[name], np.intp), minlength=len(tags))

    shares = {ANY_WORD: _normalised(tally(ANY_WORD) + 1 / len(tags))}
    # A wider class is no smaller and was met earlier, so it comes first.
    for name, size in sizes.most_common(most_classes):
        if name != ANY_WORD and size >= FEWEST_WORDS_IN_A_CLASS:
            shares[name] = _normalised(tally(name) + CLASS_SMOOTHING * shares[wider[name]])
    return shares


def _normalised(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return shares
