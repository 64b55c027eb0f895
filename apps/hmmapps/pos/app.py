"""`hmm pos`: parts of speech."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import BadInputError, Metrics, Source, Writer
from hmmapps.pos import tagging_adapter as shared
from hmmapps.pos.formats.columns import Choice
from hmmapps.pos.formats.conllu import UPOS_TAGS, write_conllu
from hmmapps.pos.formats.corpora import Tagset
from hmmapps.pos.formats.files import write_like_input
from hmmapps.pos.formats.sentence import Column, Sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.pos.model.tagger import Tagger

TagsetOption = Annotated[
    Tagset, "For NLTK corpora and the shipped model: their own tags, NLTK's twelve, or UD's."
]

TEST_SAMPLE = "sample-text-test"
UNIVERSAL_TAGS = UPOS_TAGS | {"CONJ", "PRT", "."}  # Universal Dependencies' and NLTK's


class PosAdapter(shared.TaggingAdapter):
    name = "pos"
    summary = "Tag words with their parts of speech."

    def read(
        self,
        source: Source,
        *,
        input_format: shared.FormatOption = None,
        word_column: shared.WordColumn = None,
        tag_column: shared.TagColumn = None,
        tagset: TagsetOption = "native",
        category: shared.Category = None,
        part: shared.Part = "all",
    ) -> Iterable[Sentence]:
        columns = Choice(word_column, tag_column)
        return shared.read_sentences(source, input_format, columns, part, category, tagset)

    def fit(
        self,
        items: Iterable[Sentence],
        labels: None,
        *,
        method: shared.MethodOption = "hybrid",
        raw: shared.Raw = None,
        dictionary: Annotated[
            str | Path | None, "A word and its possible tags on each line, for Baum-Welch."
        ] = None,
        column: Annotated[Column, "Which tags to learn from CoNLL-U."] = "upos",
        tagset: TagsetOption = "native",
        part: shared.Part = "train",
    ) -> "Tagger":
        from hmmapps.pos.formats.dictionary import dictionary_of
        from hmmapps.pos.model.training import train_tagger

        entries = None if dictionary is None else dictionary_of(dictionary)
        sentences, text = shared.in_part(items, part), self._raw_text(raw, part)
        model = train_tagger(sentences, method, column, raw=text, dictionary=entries)
        _check_tagset(model, tagset)
        return model

    def default_model(self, *, tagset: TagsetOption = "native") -> "Tagger":
        from hmmapps.pos.shipped import english

        return english(tagset)

    def predict(
        self,
        model: "Tagger",
        item: Sentence,
        *,
        confidence: shared.Confidence = False,
        n_best: shared.NBest = None,
        keep_tags: shared.KeepTags = False,
        tagset: TagsetOption = "native",
    ) -> Sentence:
        _check_tagset(model, tagset)
        return super().predict(
            model, item, confidence=confidence, n_best=n_best, keep_tags=keep_tags
        )

    def predict_many(
        self, model: "Tagger", items: Iterable[Sentence], **options: Any
    ) -> Iterator[Sentence]:
        _check_tagset(model, options.pop("tagset", "native"))
        return super().predict_many(model, items, **options)

    def score(
        self,
        model: "Tagger",
        items: Iterable[Sentence],
        labels: None,
        *,
        tagset: TagsetOption = "native",
        part: shared.Part = "test",
    ) -> Metrics:
        from hmmapps.pos.evaluation import score_tagger

        _check_tagset(model, tagset)
        return score_tagger(model, shared.in_part(items, part))

    def draw_scores(self, figure: "Figure", metrics: Metrics) -> None:
        from hmmapps.pos.plot.scores import draw_tagging_scores

        draw_tagging_scores(figure, metrics)

    def writers(self) -> Mapping[str, Writer[Sentence]]:
        return {"": write_like_input, **super().writers(), ".conllu": write_conllu}

    def demo(self, folder: Path) -> str:
        from hmmapps.pos.shipped.penn import classic

        truth = list(map(classic, self.read(Source(TEST_SAMPLE))))
        tagged = self.label(truth, output=folder / "pos.tsv", plot=folder / "pos.png")
        scores = self.evaluate(truth)
        example = next(sentence for sentence in tagged if 8 <= len(sentence.words) <= 12)
        return (
            f"Tagged {scores['tokens']:,} tokens of American English (MASC), in sentences held out "
            "from training.\n"
            f"{scores['accuracy']:.1%} agree with MASC's tags, brought to the classic Penn "
            "conventions. Those tags have errors\nof their own. An example:\n"
            + " ".join(f"{word}/{tag}" for word, tag in example.pairs)
        )


def _check_tagset(model: "Tagger", tagset: Tagset) -> None:
    if tagset != "native" and (others := sorted(set(model.tags) - UNIVERSAL_TAGS)):
        raise BadInputError(
            f"--tagset {tagset} is for NLTK corpora and the shipped model; "
            f"it cannot map your own tags, such as {others[0]!r}"
        )
