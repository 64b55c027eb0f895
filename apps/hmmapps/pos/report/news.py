"""News with UD's tokens and UPOS, converted from NLTK's sample of the Penn Treebank.

It serves for evaluation only. The trees settle nearly every tag. They do not tag the parts of
hyphenated compounds or the adjectives in names, which get the word's commonest tag in the corpus.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from nltk import data as nltk_data
from nltk.corpus.reader import BracketParseCorpusReader

from hmmapps.pos.data.passage import Passage
from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.shipped.upos import PENN_TO_UPOS, WORD_TO_UPOS, split_at_hyphens
from hmmdata import fetch

_AUXILIARIES = re.compile(r"ha(ve|s|d|ving)|'ve|'d|do|does|did|get|gets|got|gotten|getting")
_BE = re.compile(r"be|is|are|am|was|were|been|being|ai|'s|'re|'m")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "``": '"', "''": '"'}


class Article(NamedTuple):
    """An article as it was published, and its gold sentences, whose `layout` points into it."""

    number: int
    text: str
    sentences: list[Sentence]


def read_news() -> list[Article]:
    """Return the articles whose trees spell out their raw text.

    The odd-numbered ones were used to tune the shipped models, so report on the even ones.
    """
    archive = fetch("treebank")
    nltk_data.path.insert(0, str(archive.parents[1]))
    root = nltk_data.ZipFilePathPointer(str(archive), "treebank/")
    reader = BracketParseCorpusReader(root, r"combined/wsj_.*\.mrg")
    trees = {int(file[-8:-4]): list(reader.parsed_sents(file)) for file in reader.fileids()}
    usual = find_usual_tags([tree for article in trees.values() for tree in article])
    articles = []
    for number, article in trees.items():
        with root.join(f"raw/wsj_{number:04}").open() as file:
            text = file.read().decode("latin-1").replace(".START", "").strip()
        passage = Passage(text)
        if sentences := align(passage, [convert_tree(tree, usual) for tree in article]):
            articles.append(Article(number, passage.text, sentences))
    return articles


def find_usual_tags(trees: list[Any]) -> dict[str, str]:
    """Return each word's commonest UPOS."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for tree in trees:
        for word, tag, _ in _tag_leaves([tree]):
            counts[word][tag] += 1
    return {word: tags.most_common(1)[0][0] for word, tags in counts.items()}


def convert_tree(tree: Any, usual: dict[str, str]) -> Sentence:
    """Return a tree's words, split and tagged as in UD English EWT."""
    sentence = Sentence([], [])
    for word, tag, is_modifier in _tag_leaves([tree]):
        parts = split_at_hyphens(word)
        for part in parts:
            own = tag if len(parts) == 1 else _tag_part(part, tag, usual)
            if own == "PROPN" and is_modifier and usual.get(part.lower(), usual.get(part)) == "ADJ":
                own = "ADJ"
            sentence.words.append(part)
            sentence.tags.append(own)
    return sentence


def _tag_part(part: str, whole: str, usual: dict[str, str]) -> str:
    if part in "-/":
        return "PUNCT" if part == "-" else "SYM"
    if part[0].isdigit():
        return "NUM"
    return "PROPN" if whole == "PROPN" else usual.get(part, usual.get(part.lower(), whole))


def _tag_leaves(path: list[Any]) -> Iterator[tuple[str, str, bool]]:
    """Yield each word under the last node, its UPOS, and whether a noun follows in its phrase."""
    for position, child in enumerate(path[-1]):
        if not isinstance(child[0], str):
            yield from _tag_leaves([*path, child])
        elif child.label() != "-NONE-":
            word = _ESCAPES.get(child[0], child[0]).replace("\\", "")
            later = [node for node in path[-1][position + 1 :] if _has_words(node)]
            is_modifier = any(node.label().startswith("NN") for node in later)
            yield word, _tag_leaf(word.lower(), child.label(), later, path), is_modifier


def _tag_leaf(word: str, tag: str, later: list[Any], path: list[Any]) -> str:
    parent, following = _get_category(path[-1]), {_get_category(node) for node in later}
    if tag.startswith("VB") and _BE.fullmatch(word):
        return "VERB" if _is_existential(path) and "VP" not in following else "AUX"
    if tag.startswith("VB") and _AUXILIARIES.fullmatch(word):
        if ("VP" in following and "CC" not in following) or parent in ("SQ", "SINV"):
            return "AUX"
        is_elliptic = not following - {"RB", "ADVP", ",", "."} and word[0] != "g"  # not `get`
        if is_elliptic and tag != "VB":
            return "VERB" if any(node.label() == "NP" for node in path[-1]) else "AUX"
    if tag == "TO":
        return "PART" if parent == "VP" else "SCONJ" if "S" in following else "ADP"
    if tag == "IN":
        if parent in ("SBAR", "PP") and following & {"S", "SBAR", "SINV"}:
            return "SCONJ"
        if parent == "WHNP" and word == "that":
            return "PRON"
        is_bound = word in ("about", "around", "over", "under") and parent in ("QP", "NP")
        return "ADV" if is_bound or (parent == "ADVP" and not later and word != "of") else "ADP"
    if word in ("both", "either", "neither") and "CC" in following:
        return "CCONJ"
    if tag in ("DT", "WDT") and word in ("this", "that", "these", "those", "which", "what"):
        return "DET" if following - {"PP", "SBAR", "VP", ","} else "PRON"
    return WORD_TO_UPOS.get((word, tag)) or PENN_TO_UPOS.get(tag, "PUNCT")


def _is_existential(path: list[Any]) -> bool:
    clause = next((node for node in reversed(path) if _get_category(node) != "VP"), path[0])
    subjects = [node for node in clause if node.label().startswith("NP-SBJ")]
    return any(tag == "EX" for node in subjects for _, tag in node.pos())


def _has_words(node: Any) -> bool:
    return any(tag != "-NONE-" for _, tag in node.pos())


def _get_category(node: Any) -> str:
    return str(re.split(r"(?<=\w)[-=|]", node.label())[0])


def align(passage: Passage, sentences: list[Sentence]) -> list[Sentence] | None:
    """Find the words in the text, and spell them as it does. Return None if the two differ."""
    text, aligned, position = passage.text, [], 0
    for sentence in sentences:
        spans: list[tuple[int, int]] = []
        for word in sentence.words:
            rest = text[position:].lstrip()
            start = len(text) - len(rest)
            if rest.startswith(word) or (word == "`" and rest.startswith("'")):
                position = start + len(word)
            elif word == "..." and rest.startswith(". . ."):
                position = start + len(". . .")
            elif word == "." and spans and text[slice(*spans[-1])][1:].endswith("."):
                # The trees repeat an abbreviation's full stop at the end of a sentence.
                start = position - 1
                spans[-1] = (spans[-1][0], start)
            else:
                return None
            spans.append((start, position))
        words, layout = [text[a:b] for a, b in spans], np.array([(a, b, 0) for a, b in spans])
        aligned.append(Sentence(words, sentence.tags, passage=passage, layout=layout))
    passage.text = text[:position]  # The trees of some articles stop before the end.
    return aligned
