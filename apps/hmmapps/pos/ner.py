"""`hmm ner`: named entities and chunks."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TextIO

from hmmapps import BadInputError, Metrics, Source, Writer
from hmmapps.pos import tagging_adapter as shared
from hmmapps.pos.formats.columns import Choice
from hmmapps.pos.formats.sentence import Sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.pos.model.tagger import Tagger


class NerAdapter(shared.TaggingAdapter):
    name = "ner"
    summary = "Find named entities or chunks in text."

    def read(
        self,
        source: Source,
        *,
        input_format: shared.FormatOption = None,
        word_column: shared.WordColumn = None,
        tag_column: shared.TagColumn = None,
        category: shared.Category = None,
        part: shared.Part = "all",
    ) -> Iterable[Sentence]:
        columns = Choice(word_column, tag_column, wants_spans=True)
        for sentence in shared.read_sentences(source, input_format, columns, part, category):
            # CoNLL-U has no column for spans.
            yield Sentence.untagged(sentence.words) if sentence.conllu_lines else sentence

    def fit(
        self,
        items: Iterable[Sentence],
        labels: None,
        *,
        method: shared.MethodOption = "hybrid",
        raw: shared.Raw = None,
        part: shared.Part = "train",
    ) -> "Tagger":
        from hmmapps.pos.model.training import train_tagger

        sentences = shared.in_part(items, part)
        return train_tagger(sentences, method, raw=self._raw_text(raw, part), marks_spans=True)

    def score(
        self,
        model: "Tagger",
        items: Iterable[Sentence],
        labels: None,
        *,
        part: shared.Part = "test",
    ) -> Metrics:
        from hmmapps.pos.evaluation import score_entities

        return score_entities(model, shared.in_part(items, part))

    def draw_scores(self, figure: "Figure", metrics: Metrics) -> None:
        from hmmapps.pos.plot.scores import draw_entity_scores

        draw_entity_scores(figure, metrics)

    def writers(self) -> Mapping[str, Writer[Sentence]]:
        return {**super().writers(), ".spans": write_spans}

    def unpack(self, content: dict[str, Any]) -> "Tagger":
        if content["scheme"] is None:
            raise ValueError("its tags mark no spans")
        return super().unpack(content)


def write_spans(sentences: Iterable[Sentence], file: TextIO) -> None:
    """A line a span: sentence, start, end, kind, text. All count from 0, as Python's slices do."""
    for number, sentence in enumerate(sentences):
        if sentence.taggings is not None:
            raise BadInputError("a list of spans has no place for --n-best; use --format tsv")
        for start, end, kind in sentence.spans:
            cells = [str(number), str(start), str(end), kind, " ".join(sentence.words[start:end])]
            if sentence.confidences is not None:
                cells.append(f"{min(sentence.confidences[start:end]):.4f}")
            file.write("\t".join(cells) + "\n")


adapter = NerAdapter()
