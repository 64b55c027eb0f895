"""Trains the shipped models: `python -m hmmapps.pos.shipped.rebuild`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import nltk.corpus
import nltk.data
import numpy as np
from nltk.tag import map_tag

from hmmapps import Source, say
from hmmapps.io.model_files import write_model
from hmmapps.pos.data.conllu import select_tag_column
from hmmapps.pos.data.sentence import Column, Sentence
from hmmapps.pos.formats.columns import ColumnChoice
from hmmapps.pos.model.corpus import build_corpus
from hmmapps.pos.model.morphology.training import MorphologyTrainer
from hmmapps.pos.model.tagger import Tagger, compute_fingerprint
from hmmapps.pos.shipped import english_models, entities
from hmmapps.pos.shipped.penn import to_classic_penn
from hmmapps.pos.shipped.recipe import add_social_tokens, relabel, train_model
from hmmapps.pos.shipped.tokenisers.training import rebuild_tokenisers
from hmmapps.pos.shipped.upos import to_ud_tokens
from hmmapps.pos.spans import OUTSIDE
from hmmapps.pos.tagging_adapter import read_items, split_by_rules
from hmmcore.arrays import Ints
from hmmdata import fetch


def main() -> None:
    masc = _read_masc()
    rebuild_penn_and_universal(masc)
    rebuild_upos(masc)
    rebuild_entities()
    rebuild_tokenisers(_read_ewt("train", "upos"), masc)


def rebuild_penn_and_universal(masc: list[Sentence]) -> None:
    ewt = _read_ewt("train", "xpos")
    gold = list(map(to_classic_penn, ewt))
    noisy = list(map(to_classic_penn, masc))
    silver = list(map(_keep_agreed_tags, noisy, relabel(noisy, gold)))
    silver += entities.make_proper_nouns("NNP")
    held_out = list(map(to_classic_penn, _read_ewt("dev", "xpos")))
    gold = add_social_tokens(gold, "NNP", "SYM", "NN")
    seen = _compute_fingerprints(ewt + masc)
    tagger = Tagger(train_model(gold, held_out, silver=silver), "xpos", seen)
    _save(tagger, english_models.get_model_path("native"))

    nltk.data.path.insert(0, str(fetch("universal_tagset").parents[1]))
    to_universal = cache(lambda tag: map_tag("en-ptb", "universal", tag))
    gold, silver, held_out = (_map_tags(part, to_universal) for part in (gold, silver, held_out))
    tagger = Tagger(train_model(gold, held_out, silver=silver), "xpos", seen)
    _save(tagger, english_models.get_model_path("universal"))


def rebuild_upos(masc: list[Sentence]) -> None:
    ewt = _read_ewt("train", "upos")
    silver = relabel([to_ud_tokens(to_classic_penn(s)) for s in masc], ewt)
    silver += entities.make_proper_nouns("PROPN")
    gold = add_social_tokens(ewt, "PROPN", "SYM", "X")
    scorer = train_model(gold, _read_ewt("dev", "upos"), silver=silver, ends_on_gold=True)
    trainer = MorphologyTrainer()
    for sentence in ewt:
        trainer.add(sentence)
    morphology = trainer.train(build_corpus(ewt), scorer.tags)
    tagger = Tagger(scorer, "upos", _compute_fingerprints(ewt), morphology=morphology)
    _save(tagger, english_models.get_model_path("upos"))


def rebuild_entities() -> None:
    def read(part: str) -> list[Sentence]:
        tweets = map(entities.to_three_types, _read(f"wnut17-{part}", wants_spans=True))
        return [*_read(f"uner_en_ewt-{part}", wants_spans=True), *tweets]

    annotated = read("train")
    known, invented = entities.make_training_text(annotated)
    gold = add_social_tokens(annotated, OUTSIDE, OUTSIDE, OUTSIDE) + known
    scorer = train_model(gold, read("dev"), invented=invented)
    tagger = Tagger(scorer, "xpos", _compute_fingerprints(annotated), "IOB2")
    _save(tagger, english_models.ENTITIES_PATH)


def _read(name: str, part: str = "all", wants_spans: bool = False) -> Iterable[Sentence]:
    columns = ColumnChoice(wants_spans=wants_spans)
    return split_by_rules(read_items(Source(name), None, columns, part, None))


def _read_ewt(part: str, column: Column) -> list[Sentence]:
    sentences = _drop_test_sample(_read(f"en_ewt-{part}"))
    return [select_tag_column(sentence, column) for sentence in sentences]


def _read_masc() -> list[Sentence]:
    """Return MASC's training part, less the articles that the Penn Treebank's sample has too."""
    sentences = _drop_test_sample(_read("masc_tagged", part="train"))
    corpus = nltk.corpus.masc_tagged
    shared = set(map(tuple, corpus.sents([file for file in corpus.fileids() if "wsj_0" in file])))
    return [sentence for sentence in sentences if tuple(sentence.words) not in shared]


def _drop_test_sample(sentences: Iterable[Sentence]) -> list[Sentence]:
    held_out = set(map(compute_fingerprint, _read("sample-text-test")))
    return [sentence for sentence in sentences if compute_fingerprint(sentence) not in held_out]


def _keep_agreed_tags(first: Sentence, second: Sentence) -> Sentence:
    pairs = zip(first.tags, second.tags, strict=True)
    return replace(first, tags=[a if a == b else None for a, b in pairs])


def _map_tags(sentences: list[Sentence], rename: Callable[[str], str]) -> list[Sentence]:
    return [replace(s, tags=[tag and rename(tag) for tag in s.tags]) for s in sentences]


def _compute_fingerprints(originals: list[Sentence]) -> Ints:
    """Hash sentences as their corpus has them, since test text is not retokenised."""
    return np.unique(np.fromiter(map(compute_fingerprint, originals), np.int64))


def _save(tagger: Tagger, path: Path) -> None:
    app_name = english_models.ENTITIES_APP_NAME if tagger.scheme else english_models.APP_NAME
    write_model(path, app_name, tagger.pack())
    say(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
