"""Scores from raw text, as in the CoNLL 2018 shared task.

A treebank's running text is rebuilt, and then split and tagged. Tokens and sentences are correct
if their spans are. A word's tag or features are correct only if the word is.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from hmmapps import Metrics, ratio
from hmmapps.pos.data.conllu import FEATS, get_tag, split_word_rows
from hmmapps.pos.data.passage import Passage
from hmmapps.pos.data.sentence import Column, Sentence, split_into_batches
from hmmapps.pos.data.treebank_text import NEW_PARAGRAPH, Token, has_raw_text, rebuild_text

if TYPE_CHECKING:
    from hmmapps.pos.model.tagger import Tagger

# The shared task compares these features alone.
UNIVERSAL_FEATURES = frozenset(
    {"Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender"}
    | {"Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType"}
    | {"Reflex", "Tense", "VerbForm", "Voice"}
)
# To keep memory flat, text is scored a piece at a time. Only a vast paragraph is cut.
WORDS_PER_PIECE = 20_000
MAX_PARAGRAPH_WORDS = 200_000


class Word(NamedTuple):
    """A word, with the span of its token."""

    start: int
    end: int
    in_multiword: bool
    form: str
    tag: str | None
    features: str | None


@dataclass
class Analysis:
    """The sentences, tokens and words of one text, from a treebank or from a tagger."""

    sentences: list[tuple[int, int]] = field(default_factory=list)
    tokens: list[tuple[int, int]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)

    def add(
        self,
        tokens: Sequence[Token],
        tags: Sequence[str | None],
        features: Sequence[str | None] | None = None,
    ) -> None:
        """Add a sentence, with a tag and optionally features for each word."""
        if not tokens:
            return
        self.sentences.append((tokens[0].start, tokens[-1].end))
        self.tokens += [(start, end) for start, end, _ in tokens]
        words = [(a, b, len(forms) > 1, form.lower()) for a, b, forms in tokens for form in forms]
        labels = zip(tags, features or [None] * len(tags), strict=True)
        self.words += [Word(*word, *own) for word, own in zip(words, labels, strict=True)]

    def add_split(self, sentence: Sentence) -> None:
        """Add a sentence whose `layout` points into the text."""
        tokens: list[Token] = []
        layout = [] if sentence.layout is None else sentence.layout.tolist()
        for word, (start, end, continues) in zip(sentence.words, layout, strict=True):
            start, _, words = tokens.pop() if continues else (start, end, [])
            tokens.append(Token(start, end, [*words, word]))
        self.add(tokens, sentence.tags, sentence.features)


class TextScorer:
    """Scores a tagger on the raw text of the sentences that pass through `watch`."""

    def __init__(self, tagger: "Tagger") -> None:
        self.tagger = tagger
        self.counts = Matches()
        self.has_text = self.has_features = False

    def watch(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yield the sentences unchanged, so that one reading serves other scores too."""
        piece: list[Sentence] = []
        size = 0
        for sentence in sentences:
            if sentence.conllu_lines and sentence.words:
                if size >= MAX_PARAGRAPH_WORDS or (
                    size >= WORDS_PER_PIECE and _starts_paragraph(sentence)
                ):
                    self._score_piece(piece)
                    piece, size = [], 0
                piece.append(sentence)
                size += len(sentence.words)
            yield sentence
        self._score_piece(piece)

    def _score_piece(self, sentences: list[Sentence]) -> None:
        self.has_text = self.has_text or any(map(has_raw_text, sentences))
        if self.has_text:
            text, gold = read_treebank(sentences, self.tagger.column)
            found = analyse_text(self.tagger, text)
            self.has_features |= any(word.features for word in found.words)
            self.counts.add(gold, found)

    def scores(self) -> Metrics:
        """Return the scores under the key `raw_text`, or nothing if there was no raw text."""
        scores = self.counts.compute_f1()
        if scores["words"] is None:
            return {}
        names = {"tokens": "tokens", "words": "words", "sentences": "sentences"}
        names |= {"tags": self.tagger.column} | ({"feats": "feats"} if self.has_features else {})
        return {"raw_text": {f"{name}_f1": scores[unit] for unit, name in names.items()}}


def _starts_paragraph(sentence: Sentence) -> bool:
    return any(map(NEW_PARAGRAPH.match, sentence.conllu_lines or ()))


def read_treebank(sentences: Iterable[Sentence], column: Column = "upos") -> tuple[str, Analysis]:
    """Return the running text of CoNLL-U sentences, and their analysis of it.

    An empty line parts paragraphs and documents. Nothing else shows where a sentence ends.
    """
    parts, size, gap, gold = [], 0, "", Analysis()
    for sentence in sentences:
        text, tokens, starts_paragraph, space_after = rebuild_text(sentence)
        gap = "\n\n" if starts_paragraph and size else gap
        start = size + len(gap)
        rows = split_word_rows(sentence)
        gold.add(
            [Token(start + a, start + b, words) for a, b, words in tokens],
            [get_tag(row, column) for row in rows],
            [row[FEATS] for row in rows],
        )
        parts += [gap, text]
        size, gap = start + len(text), " " * space_after
    return "".join(parts), gold


def analyse_text(tagger: "Tagger", text: str) -> Analysis:
    """Split and tag a text."""
    found = Analysis()
    for batch in split_into_batches(tagger.split([Passage(text)])):
        for sentence in tagger.tag(batch):
            found.add_split(sentence)
    return found


class Matches:
    """Counts of the units that two analyses share, and of all their units."""

    def __init__(self) -> None:
        self.shared: Counter[str] = Counter()
        self.total: Counter[str] = Counter()

    def add(self, gold: Analysis, found: Analysis) -> None:
        """Compare two analyses of one text. A word without a gold tag has no tag to get wrong."""
        pairs = list(align_words(gold.words, found.words))
        words = len(gold.words) + len(found.words)
        unscored = sum(w.tag is None for w in gold.words) + sum(g.tag is None for g, _ in pairs)
        self.shared.update(
            tokens=len(set(gold.tokens) & set(found.tokens)),
            words=len(pairs),
            sentences=len(set(gold.sentences) & set(found.sentences)),
            tags=sum(g.tag is not None and g.tag == f.tag for g, f in pairs),
            feats=sum(keep_universal(g.features) == keep_universal(f.features) for g, f in pairs),
        )
        self.total.update(
            tokens=len(gold.tokens) + len(found.tokens),
            words=words,
            sentences=len(gold.sentences) + len(found.sentences),
            tags=words - unscored,
            feats=words,
        )

    def compute_f1(self) -> Metrics:
        """Return the F1 of `tokens`, `words`, `sentences`, `tags` and `feats`."""
        units = "tokens", "words", "sentences", "tags", "feats"
        return {unit: ratio(2 * self.shared[unit], self.total[unit]) for unit in units}


@lru_cache(10_000)
def keep_universal(features: str | None) -> frozenset[str]:
    """Return the universal features among those of a FEATS column."""
    pairs = (features or "").split("|")
    return frozenset(pair for pair in pairs if pair.partition("=")[0] in UNIVERSAL_FEATURES)


def align_words(gold: list[Word], found: list[Word]) -> Iterator[tuple[Word, Word]]:
    """Pair words by their spans, or by their forms where either side has a multiword token."""
    g = f = 0
    while g < len(gold) and f < len(found):
        left, right = gold[g], found[f]
        if left.in_multiword or right.in_multiword:
            end = left.end if left.in_multiword else right.end
            g += not left.in_multiword and left.start < right.start
            f += not right.in_multiword and right.start < left.start
            last_g, last_f = _find_region_end(gold, found, g, f, end)
            yield from _align_forms(gold[g:last_g], found[f:last_f])
            g, f = last_g, last_f
        elif (left.start, left.end) == (right.start, right.end):
            yield left, right
            g, f = g + 1, f + 1
        elif left.start <= right.start:
            g += 1
        else:
            f += 1


def _find_region_end(
    gold: list[Word], found: list[Word], g: int, f: int, end: int
) -> tuple[int, int]:
    """Pass the words up to the offset `end`, which grows to cover any multiword token met."""

    def is_inside(words: list[Word], index: int) -> bool:
        ahead = words[index : index + 1]
        return any(w.start < end if w.in_multiword else w.end <= end for w in ahead)

    while is_inside(gold, g) or is_inside(found, f):
        if f == len(found) or (g < len(gold) and gold[g].start <= found[f].start):
            word, g = gold[g], g + 1
        else:
            word, f = found[f], f + 1
        end = max(end, word.end) if word.in_multiword else end
    return g, f


def _align_forms(gold: list[Word], found: list[Word]) -> Iterator[tuple[Word, Word]]:
    """Pair the words of a longest common subsequence of forms."""
    longest = [[0] * (len(found) + 1) for _ in range(len(gold) + 1)]
    for g in reversed(range(len(gold))):
        for f in reversed(range(len(found))):
            both = longest[g + 1][f + 1] + (gold[g].form == found[f].form)
            longest[g][f] = max(both, longest[g + 1][f], longest[g][f + 1])
    g = f = 0
    while g < len(gold) and f < len(found):
        if gold[g].form == found[f].form:
            yield gold[g], found[f]
            g, f = g + 1, f + 1
        elif longest[g][f] == longest[g + 1][f]:
            g += 1
        else:
            f += 1
