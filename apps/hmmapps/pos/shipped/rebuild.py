"""Trains the shipped models: `python -m hmmapps.pos.shipped.rebuild`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import nltk.data
import numpy as np
from nltk.tag import map_tag

from hmmapps import Source, say
from hmmapps.io.model_files import write_model
from hmmapps.pos.data.conllu import select_tag_column
from hmmapps.pos.data.sentence import Column, Sentence
from hmmapps.pos.formats.columns import ColumnChoice
from hmmapps.pos.formats.corpora import Tagset
from hmmapps.pos.model.corpus import build_corpus
from hmmapps.pos.model.hybrid import train_hybrid
from hmmapps.pos.model.tagger import Tagger, compute_fingerprint
from hmmapps.pos.shipped.english_models import APP_NAME, get_model_path
from hmmapps.pos.shipped.penn import to_classic_penn
from hmmapps.pos.tagging_adapter import read_sentences
from hmmdata import fetch


def main() -> None:
    held_out = set(map(compute_fingerprint, _read_part("sample-text-test", "all")))

    def read(name: str, column: Column, part: str = "all") -> list[Sentence]:
        sentences = _read_part(name, part)
        return [
            select_tag_column(s, column)
            for s in sentences
            if compute_fingerprint(s) not in held_out
        ]

    ewt, masc = read("en_ewt-train", "xpos"), read("masc_tagged", "xpos", part="train")
    penn = list(map(to_classic_penn, ewt))
    penn += _keep_agreed_tags(
        list(map(to_classic_penn, masc)), Tagger(train_hybrid(build_corpus(penn)))
    )
    _train_and_save("native", penn, "xpos", ewt + masc)

    nltk.data.path.insert(0, str(fetch("universal_tagset").parents[1]))
    universal = _map_tags(penn, lambda tag: map_tag("en-ptb", "universal", tag))
    _train_and_save("universal", universal, "xpos", ewt + masc)
    _train_and_save("upos", read("en_ewt-train", "upos"), "upos", ewt)


def _read_part(name: str, part: str) -> Iterable[Sentence]:
    return read_sentences(Source(name), None, ColumnChoice(), part, None)


def _keep_agreed_tags(sentences: list[Sentence], ewt_tagger: Tagger) -> list[Sentence]:
    """Keep only the tags that a model trained on EWT also predicts, as MASC's are noisy."""
    return [
        replace(
            annotated,
            tags=[
                a if a == b else None for a, b in zip(annotated.tags, predicted.tags, strict=True)
            ],
        )
        for annotated, predicted in zip(sentences, ewt_tagger.tag(sentences), strict=True)
    ]


def _map_tags(sentences: list[Sentence], rename: Callable[[str], str]) -> list[Sentence]:
    return [replace(s, tags=[tag and rename(tag) for tag in s.tags]) for s in sentences]


def _train_and_save(
    tagset: Tagset, sentences: list[Sentence], column: Column, originals: list[Sentence]
) -> None:
    """Fingerprints are taken of the `originals`, since test text is not retokenised."""
    fingerprints = np.unique(np.fromiter(map(compute_fingerprint, originals), np.int64))
    tagger = Tagger(train_hybrid(build_corpus(sentences)), column, fingerprints)
    path = get_model_path(tagset)
    write_model(path, APP_NAME, tagger.pack())
    say(f"{path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
