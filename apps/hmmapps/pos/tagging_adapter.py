"""What `hmm pos` and `hmm ner` share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hmmapps import Adapter, BadInputError, Source, Writer, warn
from hmmapps.pos.formats.columns import Choice
from hmmapps.pos.formats.corpora import Tagset, is_corpus, read_corpus
from hmmapps.pos.formats.files import InputFormat, read_file
from hmmapps.pos.formats.sentence import Method, Sentence, batches, sentences_from_python
from hmmapps.pos.formats.slashed import write_slashed
from hmmapps.pos.formats.tsv import write_tsv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.pos.model.tagger import Tagger

MOST_TAGGINGS = 1_000

Part = Annotated[Literal["train", "test", "all"], "Which part of an NLTK corpus to use."]
Category = Annotated[str | None, "Read only these categories of an NLTK corpus, as in news,lore."]
FormatOption = Annotated[InputFormat | None, "What the files hold, if their name or look misleads."]
WordColumn = Annotated[int | None, "Which of CoNLL's columns holds the words, counting from 1."]
TagColumn = Annotated[int | None, "Which of CoNLL's columns holds the tags, counting from 1."]
MethodOption = Annotated[Method, "The model: the most accurate one, or a textbook HMM."]
Raw = Annotated[str | Path | None, "Untagged text to learn from as well, by Baum-Welch."]
Confidence = Annotated[bool, "Add how likely each tag is to be right."]
NBest = Annotated[int | None, "Give this many taggings of each sentence, with probabilities."]
KeepTags = Annotated[bool, "Keep the input's tags, and choose the others to suit them."]


class TaggingAdapter(Adapter[Sentence, "Tagger", Sentence]):
    input_help = (
        "Text, .tsv, CoNLL-U, CoNLL columns or word/TAG files, - for standard input, "
        "or NLTK corpora by name."
    )
    results_drawn = 7

    def convert(self, data: Any) -> Iterable[Sentence]:
        return sentences_from_python(data)

    def predict(
        self,
        model: "Tagger",
        item: Sentence,
        *,
        confidence: Confidence = False,
        n_best: NBest = None,
        keep_tags: KeepTags = False,
    ) -> Sentence:
        return model.tag([item], confidence=confidence, n_best=n_best or 0, keep_tags=keep_tags)[0]

    def predict_many(
        self, model: "Tagger", items: Iterable[Sentence], **options: Any
    ) -> Iterator[Sentence]:
        n_best = options.pop("n_best", None)
        if n_best is not None and not 1 <= n_best <= MOST_TAGGINGS:
            raise BadInputError(f"--n-best is {n_best}, but must be from 1 to {MOST_TAGGINGS:,}")
        if n_best and options.get("confidence"):
            raise BadInputError("give --confidence or --n-best, not both")
        for batch in batches(items, copies=n_best or 1):
            yield from model.tag(batch, n_best=n_best or 0, **options)

    def parcels(
        self, model: "Tagger", items: Iterable[Sentence], **options: Any
    ) -> Iterable[list[Sentence]]:
        return batches(items, copies=max(options.get("n_best") or 1, 1))

    def writers(self) -> Mapping[str, Writer[Sentence]]:
        return {".tsv": write_tsv, ".txt": write_slashed, ".slash": write_slashed}

    def draw(self, figure: "Figure", results: list[Sentence]) -> None:
        from hmmapps.pos.plot.sentences import draw_sentences

        draw_sentences(figure, results)

    def pack(self, model: "Tagger") -> dict[str, Any]:
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> "Tagger":
        from hmmapps.pos.model.tagger import Tagger

        return Tagger.unpack(content)

    def _items(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Iterator[Sentence]:
        sentences = super()._items(inputs, options)
        return _expecting_tags(sentences) if options.get("keep_tags") else sentences

    def _raw_text(self, raw: Any, part: str) -> Iterable[Sentence] | None:
        if raw is None:
            return None
        text = self.read(Source(raw)) if isinstance(raw, str | Path) else self.convert(raw)
        return in_part(text, part)


def _expecting_tags(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    has_tags = False
    for sentence in sentences:
        has_tags = has_tags or bool(sentence.conllu_lines) or any(sentence.tags)
        yield sentence
    if not has_tags:
        warn("the input has no tags to keep; for word/TAG text, add --input-format slash")


def read_sentences(
    source: Source,
    input_format: InputFormat | None,
    columns: Choice,
    part: str,
    category: str | Sequence[str] | None,
    tagset: Tagset = "native",
) -> Iterable[Sentence]:
    if is_corpus(source):
        if input_format or columns.word or columns.tag:
            raise source.error("a format and columns are for files; this is an NLTK corpus")
        names = category.split(",") if isinstance(category, str) else category or ()
        categories = [name.strip() for name in names]
        return in_part(read_corpus(source, tagset, categories, columns.wants_spans), part)
    if not source.is_missing and (category or part != "all"):
        raise source.error("--category and --part are for NLTK corpora; a file is read whole")
    return read_file(source, input_format, columns)


def in_part(sentences: Iterable[Sentence], part: str) -> Iterator[Sentence]:
    return (sentence for sentence in sentences if part == "all" or sentence.part in (part, None))
