"""The tagger as an adapter."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hmmapps import Adapter, Metrics, Source, Writer
from hmmapps.pos.conllu import write_conllu
from hmmapps.pos.corpora import Tagset, is_corpus, read_corpus
from hmmapps.pos.files import InputFormat, read_file, write_like_input
from hmmapps.pos.sentence import Column, Sentence, batches, sentences_from_python
from hmmapps.pos.tsv import write_tsv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.pos.tagger import Tagger

Part = Annotated[Literal["train", "test", "all"], "Which part of an NLTK corpus to use."]

TRAINING_SAMPLE = "sample-text-train"
TEST_SAMPLE = "sample-text-test"


class PosAdapter(Adapter[Sentence, "Tagger", Sentence]):
    name = "pos"
    summary = "Tag words with their parts of speech."
    input_help = "Text, .tsv or CoNLL-U files, - for standard input, or NLTK corpora by name."
    results_drawn = 7

    def read(
        self,
        source: Source,
        *,
        input_format: Annotated[
            InputFormat | None, "What the files hold, if their name or look misleads."
        ] = None,
        tagset: Annotated[Tagset, "Which tags to read from an NLTK corpus."] = "native",
        part: Part = "all",
    ) -> Iterable[Sentence]:
        if is_corpus(source):
            return _in_part(read_corpus(source, tagset), part)
        if not source.is_missing and (tagset != "native" or part != "all"):
            raise source.error("--tagset and --part are for NLTK corpora; a file is read as it is")
        return read_file(source, input_format)

    def convert(self, data: Any) -> Iterable[Sentence]:
        return sentences_from_python(data)

    def fit(
        self,
        items: Iterable[Sentence],
        labels: None,
        *,
        part: Part = "train",
        column: Annotated[Column, "Which tags to learn from CoNLL-U."] = "upos",
    ) -> "Tagger":
        from hmmapps.pos.training import train_tagger

        return train_tagger(_in_part(items, part), column)

    def default_model(self) -> "Tagger":
        return _english_tagger()

    def predict(self, model: "Tagger", item: Sentence) -> Sentence:
        return model.tag([item])[0]

    def predict_many(
        self, model: "Tagger", items: Iterable[Sentence], **options: Any
    ) -> Iterator[Sentence]:
        for batch in batches(items):
            yield from model.tag(batch)

    def score(
        self, model: "Tagger", items: Iterable[Sentence], labels: None, *, part: Part = "test"
    ) -> Metrics:
        from hmmapps.pos.scoring import score_tagger

        return score_tagger(model, _in_part(items, part))

    def writers(self) -> Mapping[str, Writer[Sentence]]:
        return {"": write_like_input, ".tsv": write_tsv, ".conllu": write_conllu}

    def draw(self, figure: "Figure", results: list[Sentence]) -> None:
        from hmmapps.pos.plot import draw_sentences

        draw_sentences(figure, results)

    def pack(self, model: "Tagger") -> dict[str, Any]:
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> "Tagger":
        from hmmapps.pos.tagger import Tagger

        return Tagger.unpack(content)

    def demo(self, folder: Path) -> str:
        tagged = self.label(TEST_SAMPLE, output=folder / "pos.tsv", plot=folder / "pos.png")
        scores = self.evaluate(TEST_SAMPLE)
        example = next(sentence for sentence in tagged if 8 <= len(sentence.words) <= 12)
        return (
            f"Tagged {scores['tokens']:,} held-out tokens of American English (MASC): "
            f"{scores['accuracy']:.1%} right,\n"
            f"and {scores['unknown_accuracy']:.1%} of the {scores['unknown_tokens']:,} "
            "that training never showed it. An example:\n"
            + " ".join(f"{word}/{tag}" for word, tag in example.pairs)
        )


def _in_part(sentences: Iterable[Sentence], part: str) -> Iterator[Sentence]:
    return (sentence for sentence in sentences if part == "all" or sentence.part in (part, None))


@cache
def _english_tagger() -> "Tagger":
    from hmmapps.pos.training import train_tagger
    from hmmapps.sources import fetch

    return train_tagger(read_file(Source(fetch(TRAINING_SAMPLE)), "tsv"))
