"""Trains the shipped models: `python -m hmmapps.pos.shipped.rebuild`."""

from collections.abc import Callable
from dataclasses import replace

import nltk.data
import numpy as np
from nltk.tag import map_tag

from hmmapps import Source, say
from hmmapps.io.model_files import write_model
from hmmapps.pos import adapter
from hmmapps.pos.formats.conllu import with_tags_from
from hmmapps.pos.formats.sentence import Column, Sentence
from hmmapps.pos.model.corpus import corpus_of
from hmmapps.pos.model.hybrid import train_hybrid
from hmmapps.pos.model.tagger import Tagger, fingerprint
from hmmapps.pos.shipped import Tags, path_of
from hmmapps.pos.shipped.penn import classic
from hmmdata import fetch


def main() -> None:
    held_out = set(map(fingerprint, adapter.read(Source("sample-text-test"))))

    def read(name: str, column: Column, **options: str) -> list[Sentence]:
        sentences = adapter.read(Source(name), **options)  # type: ignore[arg-type]
        return [with_tags_from(s, column) for s in sentences if fingerprint(s) not in held_out]

    ewt, masc = read("en_ewt-train", "xpos"), read("masc_tagged", "xpos", part="train")
    penn = list(map(classic, ewt))
    penn += _confirmed(list(map(classic, masc)), Tagger(train_hybrid(corpus_of(penn))))
    _ship("native", penn, "xpos", ewt + masc)

    nltk.data.path.insert(0, str(fetch("universal_tagset").parents[1]))
    universal = _renamed(penn, lambda tag: map_tag("en-ptb", "universal", tag))
    _ship("universal", universal, "xpos", ewt + masc)
    _ship("upos", read("en_ewt-train", "upos"), "upos", ewt)


def _confirmed(sentences: list[Sentence], judge: Tagger) -> list[Sentence]:
    """MASC's tags have many errors, so one counts only if a model of EWT gives it too."""
    return [
        replace(
            given, tags=[a if a == b else None for a, b in zip(given.tags, found.tags, strict=True)]
        )
        for given, found in zip(sentences, judge.tag(sentences), strict=True)
    ]


def _renamed(sentences: list[Sentence], rename: Callable[[str], str]) -> list[Sentence]:
    return [replace(s, tags=[tag and rename(tag) for tag in s.tags]) for s in sentences]


def _ship(tagset: Tags, sentences: list[Sentence], column: Column, read: list[Sentence]) -> None:
    fingerprints = np.unique(np.fromiter(map(fingerprint, read), np.int64))
    tagger, path = Tagger(train_hybrid(corpus_of(sentences)), column, fingerprints), path_of(tagset)
    write_model(path, adapter.name, tagger.pack())
    say(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
