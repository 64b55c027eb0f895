"""The options and hooks of `hmm pos`, the part-of-speech tagger."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hmmapps import BadInputError, Metrics, Source, Writer
from hmmapps.lazy import lazy_imports
from hmmapps.pos import tagging_adapter as shared
from hmmapps.pos.data.conllu import UPOS_TAGS
from hmmapps.pos.data.sentence import Column, Item, Sentence
from hmmapps.pos.formats.columns import ColumnChoice
from hmmapps.pos.formats.conllu import write_conllu
from hmmapps.pos.formats.corpora import Tagset
from hmmapps.pos.formats.dictionary import load_dictionary
from hmmapps.pos.formats.documents.json_output import write_tokens
from hmmapps.pos.formats.files import DocumentChoice, write_like_input

with lazy_imports():
    from hmmapps.pos import demo, evaluation, text_evaluation
    from hmmapps.pos.model import training
    from hmmapps.pos.plot import scores as score_plots
    from hmmapps.pos.shipped import english_models

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.pos.model.tagger import Tagger

TagsetOption = Annotated[
    Tagset, "Tag set of an NLTK corpus or the shipped model: its own, NLTK's universal, or UD's."
]

UNIVERSAL_TAGS = UPOS_TAGS | {"CONJ", "PRT", "."}  # Universal Dependencies' and NLTK's


class PosAdapter(shared.TaggingAdapter):
    """Trains, runs and evaluates part-of-speech taggers. `hmmapps.pos.adapter` is the instance."""

    name = "pos"
    summary = "Tag words with their parts of speech."

    def read(
        self,
        source: Source,
        *,
        input_format: shared.FormatOption = None,
        text_column: shared.TextColumn = None,
        lines: shared.Lines = False,
        word_column: shared.WordColumn = None,
        tag_column: shared.TagColumn = None,
        tagset: TagsetOption = "native",
        category: shared.Category = None,
        part: shared.Part = "all",
    ) -> Iterable[Item]:
        documents = DocumentChoice(text_column, lines)
        columns = ColumnChoice(word_column, tag_column)
        return shared.read_items(
            source, input_format, columns, part, category, tagset, documents=documents
        )

    def fit(
        self,
        items: Iterable[Item],
        labels: None,
        *,
        method: shared.MethodOption = "hybrid",
        raw: shared.Raw = None,
        dictionary: Annotated[
            str | Path | None, "Tag dictionary for Baum-Welch: a word and its tags on each line."
        ] = None,
        column: Annotated[Column, "Which tags to learn from CoNLL-U."] = "upos",
        tagset: Annotated[
            Tagset, "Tag set of an NLTK corpus: its own, NLTK's universal, or UD's."
        ] = "native",
        part: shared.Part = "train",
    ) -> "Tagger":
        entries = None if dictionary is None else load_dictionary(dictionary)
        sentences = shared.select_part(shared.split_by_rules(items), part)
        text = self._read_raw_text(raw, part)
        model = training.train_tagger(sentences, method, column, raw=text, dictionary=entries)
        _check_tagset(model, tagset)
        return model

    def default_model(self, *, tagset: TagsetOption = "native") -> "Tagger":
        return english_models.load_english(tagset)

    def predict(
        self,
        model: "Tagger",
        item: Item,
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
        self, model: "Tagger", items: Iterable[Item], **options: Any
    ) -> Iterator[Sentence]:
        _check_tagset(model, options.pop("tagset", "native"))
        return super().predict_many(model, items, **options)

    def score(
        self,
        model: "Tagger",
        items: Iterable[Item],
        labels: None,
        *,
        tagset: TagsetOption = "native",
        part: shared.Part = "test",
    ) -> Metrics:
        _check_tagset(model, tagset)
        from_text = text_evaluation.TextScorer(model)
        sentences = from_text.watch(shared.select_part(model.split(items), part))
        return {**evaluation.score_tagger(model, sentences), **from_text.scores()}

    def draw_scores(self, figure: "Figure", metrics: Metrics) -> None:
        score_plots.draw_tagging_scores(figure, metrics)

    def writers(self) -> Mapping[str, Writer[Sentence]]:
        return {
            "": write_like_input,
            **super().writers(),
            ".conllu": write_conllu,
            ".jsonl": write_tokens,
        }

    def demo(self, folder: Path) -> str:
        return demo.run_demo(self, folder)


def _check_tagset(model: "Tagger", tagset: Tagset) -> None:
    """Refuse `--tagset` for a model whose tags are not universal, since they cannot be mapped."""
    if tagset != "native" and (others := sorted(set(model.tags) - UNIVERSAL_TAGS)):
        raise BadInputError(
            f"--tagset {tagset} is for NLTK corpora and the shipped model; "
            f"it cannot map your own tags, such as {others[0]!r}"
        )
