"""Training text for the entity model: sentences with other names swapped in."""

import random
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.shipped.upos import split_at_hyphens
from hmmapps.pos.spans import OUTSIDE, join_tag, split_tag

WNUT_TYPES = {"person": "PER", "location": "LOC", "corporation": "ORG", "group": "ORG"}

# Each {field} is drawn from that list of `names.toml`. A pattern listed twice is twice as likely.
# What stands before a bar is no part of the name.
KNOWN_NAMES = {
    "PER": [
        *["{given} {family}", "{given} {family}", "{given} {common}", "{given} {initial} {family}"],
        *["{titles} | {family}", "{titles} | {given} {family}", "{family}", "{given}"],
    ],
    "LOC": ["{places}"],
    "ORG": [
        *["{organisations}"] * 8,
        "{scopes} {fields} {bodies}",
        "{scopes} {trades} {legal_forms}",
    ],
}
NEW_NAMES = {
    "PER": [
        *["{given} {family}", "{given} {invented}", "{given} {common}", "{given} {word}"],
        *["{invented} {invented}", "{invented} {family}", "{invented} {common}", "{invented}"],
        *[
            "{given} {initial} {invented}",
            "{initial}{initial} {invented}",
            "{given} {invented} Jr.",
        ],
        *["{titles} | {invented}", "{titles} | {common}", "{titles} | {given} {invented}"],
        *["{titles} | {invented} {invented}", "{given} {invented} {family}"],
        *["{given} - {given} {invented}", "{given} {family} - {invented}"],
        *["{invented} {syllable} - {small}", "{given} {particle} {invented}"],
    ],
    "LOC": [
        *["{places}", "{places}", "{place_patterns}", "{invented}"] * 3,
        "{invented} - {invented}",
    ],
    "ORG": [
        *["{organisations}", "{invented}", "{acronym}"] * 2,
        *["{invented} {legal_forms}", "{word} {word} {legal_forms}", "{invented} {trades}"],
        *["{family} {trades} {legal_forms}", "{invented} {word} {legal_forms}", "{word} {trades}"],
        *["{scopes} {word} {bodies}", "{places} {word} {bodies}", "{fields} {bodies}"],
        *["{bodies} of {fields}", "{invented} {bodies}", "{family} & {invented}"],
        *["{places} {trades} {legal_forms}", "{family} & {family} {legal_forms}"],
        *["University of {places}", "{places} University", "{bodies} for {fields} and {fields}"],
        "{invented} - {invented}",
    ],
}
_PARTICLES = ["van", "von", "de", "da", "bin", "al -", "van der"]
# A word that the lexicon lacks is no part of a name just for standing between two.
_UNKNOWN_VERB_SENTENCES = ["PER {small} ORG .", "PER {small} PER .", "ORG {small} LOC in May ."]
_KNOWN_COPIES, _NEW_COPIES = 60, 30


@cache
def read_names() -> dict[str, list[str]]:
    """Return the lists of `names.toml`."""
    lists = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    return {key: re.split(r"(?<! ), |\n", text.strip()) for key, text in lists.items()}


def to_three_types(sentence: Sentence) -> Sentence:
    """Convert WNUT's tags. Products and creative works are no entities in Universal NER."""
    parts = map(split_tag, sentence.tag_strings)
    tags = [join_tag(a, WNUT_TYPES[b]) if b in WNUT_TYPES else OUTSIDE for a, b in parts]
    return Sentence(sentence.words, list(tags))


class NameSwapper:
    """Replaces entities by others of their type, so that a model learns the forms of names.

    Args:
        patterns: The forms of each type's names.
        sentences: Text whose common words may serve as parts of names.
    """

    def __init__(self, patterns: dict[str, list[str]], sentences: list[Sentence]) -> None:
        self.patterns, self.rng = patterns, random.Random(0)
        words = {w for s in sentences for w in s.words if re.fullmatch("[a-z]{4,9}", w)}
        common = sorted(word.title() for word in words if not word.endswith(("ed", "ly", "ing")))
        self.lists = read_names() | {"word": common, "particle": _PARTICLES}
        self._unused: dict[str, list[str]] = {}

    def swap(self, sentences: list[Sentence]) -> Iterator[Sentence]:
        """Yield a copy with other names of each sentence that has entities."""
        for sentence in sentences:
            if spans := sentence.spans:
                words, tags = sentence.words.copy(), sentence.tags.copy()
                for start, end, kind in reversed(spans):
                    filled = self._fill_in(self.rng.choice(self.patterns[kind]))
                    title, _, name = filled.rpartition(" | ")
                    has_title = start > 0 and words[start - 1].istitle()
                    before, parts = [] if has_title else title.split(), _split_name(name)
                    inner = [join_tag("I", kind)] * (len(parts) - 1)
                    words[start:end] = before + parts
                    tags[start:end] = [*[OUTSIDE] * len(before), join_tag("B", kind), *inner]
                yield Sentence(words, tags)

    def make_news(self, copies: int, patterns: list[str] | None = None) -> Iterator[Sentence]:
        """Yield made-up sentences, by default those of `names.toml`, each time with other names."""
        for pattern in (patterns or self.lists["sentences"]) * copies:
            words = self._fill_in(pattern).split()
            tags = [join_tag("B", word) if word in self.patterns else OUTSIDE for word in words]
            yield from self.swap([Sentence(words, list(tags))])

    def _fill_in(self, pattern: str) -> str:
        name = re.sub(r"{(\w+)}", lambda found: self._draw_part(found[1]), pattern)
        return re.sub(r"\*", lambda _: self._draw_part(self.rng.choice(["invented", "word"])), name)

    def _draw_part(self, field: str) -> str:
        if field == "invented":  # The start of one name and the end of another is unknown.
            first, second = self.rng.choices(self.lists["family"] + self.lists["given"], k=2)
            return first.split()[-1][:4] + second[-self.rng.randint(3, 5) :].split()[-1].lower()
        if field in ("small", "syllable"):
            name = self._draw_part("invented")
            return name.lower()[-self.rng.randint(4, 7) :] if field == "small" else name[:2]
        if field in ("initial", "acronym"):
            letters = "".join(self.rng.choices("ABCDEFGHIJKLMNPRSTUW", k=self.rng.randint(3, 4)))
            return letters if field == "acronym" else letters[0] + "."
        if not self._unused.get(field):  # Every name has its turn before any has another.
            self._unused[field] = self.rng.sample(self.lists[field], len(self.lists[field]))
        return self._unused[field].pop()


def _split_name(name: str) -> list[str]:
    return [part for word in name.split() for part in split_at_hyphens(word)]


def make_training_text(annotated: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Return sentences with well-known names, and sentences with names that nobody has."""
    known, new = NameSwapper(KNOWN_NAMES, annotated), NameSwapper(NEW_NAMES, annotated)
    invented = [*new.make_news(_NEW_COPIES), *new.swap(annotated)]
    for swapper in known, new:
        invented += swapper.make_news(_KNOWN_COPIES, _UNKNOWN_VERB_SENTENCES)
    return [*known.make_news(_KNOWN_COPIES)], invented


def make_proper_nouns(tag: str) -> Iterator[Sentence]:
    """Yield sentences in which people and one-word names have this tag, and other words none."""
    for sentence in NameSwapper(KNOWN_NAMES, []).make_news(_KNOWN_COPIES):
        tags: list[str | None] = [None] * len(sentence.words)
        for start, end, kind in sentence.spans:
            if (kind == "PER" or end - start == 1) and "-" not in sentence.words[start:end]:
                tags[start:end] = [tag] * (end - start)
        yield Sentence(sentence.words, tags)
