"""The base class and the options that `hmm pos` and `hmm ner` share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from hmmapps import Adapter, BadInputError, Metrics, Source, Writer, warn
from hmmapps.io.outputs import choose_writer
from hmmapps.io.pieces import PieceSizes
from hmmapps.io.sources import PathLike
from hmmapps.lazy import lazy_imports
from hmmapps.pos.data.conllu import keep_given_features
from hmmapps.pos.data.document import join_documents
from hmmapps.pos.data.sentence import Item, Sentence, split_into_batches
from hmmapps.pos.formats.columns import ColumnChoice
from hmmapps.pos.formats.corpora import Tagset, is_corpus, read_corpus
from hmmapps.pos.formats.documents.in_memory import convert_input
from hmmapps.pos.formats.documents.json_output import write_entities, write_tokens
from hmmapps.pos.formats.files import DocumentChoice, InputFormat, read_files
from hmmapps.pos.formats.slashed import write_slashed
from hmmapps.pos.formats.span_list import write_spans
from hmmapps.pos.formats.tsv import write_tsv
from hmmapps.pos.model.methods import Method

with lazy_imports():
    from hmmapps.pos.formats import condensing
    from hmmapps.pos.model import tagger
    from hmmapps.pos.model.splitting import rules, splitter
    from hmmapps.pos.plot import sentences as sentence_plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.pos.model.tagger import Tagger

MAX_N_BEST = 1_000
_TAGGED_INPUTS = (
    ".tsv, CoNLL-U, CoNLL columns or word/TAG files, folders, - for standard input, "
    "or NLTK corpora by name."
)

Part = Annotated[Literal["train", "test", "all"], "Which part of an NLTK corpus to use."]
Category = Annotated[str | None, "Read only these categories of an NLTK corpus, as in news,lore."]
FormatOption = Annotated[InputFormat | None, "Format of the input files, if it is misdetected."]
_RAW_TEXT_VERBS = "train", "label"  # `evaluate` needs tags
TextColumn = Annotated[
    str | None, dict.fromkeys(_RAW_TEXT_VERBS, "The column of a table whose cells are the texts.")
]
Lines = Annotated[bool, dict.fromkeys(_RAW_TEXT_VERBS, "Take each line as a text of its own.")]
WordColumn = Annotated[int | None, "Which of CoNLL's columns holds the words, counting from 1."]
TagColumn = Annotated[int | None, "Which of CoNLL's columns holds the tags, counting from 1."]
MethodOption = Annotated[Method, "The hybrid is most accurate; the others are generative HMMs."]
Raw = Annotated[str | Path | None, "Untagged text to learn from as well, by Baum-Welch."]
Confidence = Annotated[bool, "Add the probability that each tag is correct."]
NBest = Annotated[int | None, "Give the N best taggings of each sentence, with probabilities."]
KeepTags = Annotated[bool, "Keep the input's tags, and decode only the untagged tokens."]


class TaggingAdapter(Adapter[Item, "Tagger", Sentence]):
    """An app that reads sentences or raw text, and tags them with a `Tagger`."""

    input_help: ClassVar = {
        **dict.fromkeys(_RAW_TEXT_VERBS, f"Text, tables of texts, {_TAGGED_INPUTS}"),
        "evaluate": f"Tagged text: {_TAGGED_INPUTS}",
    }
    distributes_training = False
    model_help = "A model file that `train` wrote. Default: the shipped English model."
    results_drawn = 7

    def convert(
        self,
        data: Any,
        *,
        input_format: FormatOption = None,
        text_column: TextColumn = None,
        lines: Lines = False,
    ) -> Iterable[Item]:
        return convert_input(data, text_column, has_texts=lines or input_format == "text")

    def label(self, *inputs: Any, output: PathLike | None = None, **options: Any) -> list[Sentence]:
        if output is not None:
            self._check_format(output, options)
        return super().label(*inputs, output=output, **options)

    def stream(self, *inputs: Any, output: PathLike = "-", **options: Any) -> None:
        self._check_format(output, options)
        super().stream(*inputs, output=output, **options)

    def _check_format(self, output: PathLike, options: dict[str, Any]) -> None:
        """Refuse an option whose results the output cannot hold, before anything is tagged."""
        write = choose_writer(self.writers(), output, options.get("format"))
        if options.get("confidence") and write is write_slashed:
            raise BadInputError("word/TAG text has no place for confidences; use --format tsv")
        if options.get("n_best") and write is write_spans:
            raise BadInputError("a list of spans has no place for --n-best; use --format tsv")
        if options.get("n_best") and write in (write_tokens, write_entities):
            raise BadInputError("JSON Lines has no place for --n-best; use --format tsv")

    def predict(
        self,
        model: "Tagger",
        item: Item,
        *,
        confidence: Confidence = False,
        n_best: NBest = None,
        keep_tags: KeepTags = False,
    ) -> Sentence:
        if not isinstance(item, Sentence):
            raise TypeError("raw text may hold many sentences; call `predict_many`")
        [tagged] = model.tag([item], confidence=confidence, n_best=n_best or 0, keep_tags=keep_tags)
        return keep_given_features(tagged) if keep_tags else tagged

    def predict_many(
        self, model: "Tagger", items: Iterable[Item], **options: Any
    ) -> Iterator[Sentence]:
        n_best = options.pop("n_best", None)
        if n_best is not None and not 1 <= n_best <= MAX_N_BEST:
            raise BadInputError(f"--n-best is {n_best}, but must be from 1 to {MAX_N_BEST:,}")
        if n_best and options.get("confidence"):
            raise BadInputError("give --confidence or --n-best, not both")
        for batch in split_into_batches(model.split(items), copies=n_best or 1):
            tagged = model.tag(batch, n_best=n_best or 0, **options)
            yield from map(keep_given_features, tagged) if options.get("keep_tags") else tagged

    def parcels(
        self, model: "Tagger", items: Iterable[Item], **options: Any
    ) -> Iterable[list[Item]]:
        if (copies := options.get("n_best") or 1) > 1:  # A passage's taggings would be too many.
            return map(list[Item], split_into_batches(model.split(items), copies))
        return splitter.split_into_chunks(model.split_text, items)

    def piece_sizes(self, options: dict[str, Any]) -> PieceSizes | None:
        # The one looks at the whole input, and the other makes too much output of a piece.
        if options.get("keep_tags") or options.get("n_best"):
            return None
        return PieceSizes(task=2**20, file=2**23)

    def condense(self, results: Iterable[Sentence], write: Writer[Sentence]) -> Iterable[Sentence]:
        return condensing.condense(results, write)

    def join(self, results: list[Sentence]) -> list[Any]:
        """Return sentences, but a `Document` for each document of a collection."""
        return list(join_documents(results))

    def keep_for_plot(self, kept: list[Sentence], result: Sentence) -> list[Sentence]:
        return super().keep_for_plot(kept, result) if result.words else kept

    def writers(self) -> Mapping[str, Writer[Sentence]]:
        return {".tsv": write_tsv, ".txt": write_slashed, ".slash": write_slashed}

    def draw(self, figure: "Figure", results: list[Sentence]) -> None:
        sentence_plots.draw_sentences(figure, results)

    def summarise_model(self, model: "Tagger") -> Metrics:
        return model.summarise()

    def pack(self, model: "Tagger") -> dict[str, Any]:
        return model.pack()

    def unpack(self, content: dict[str, Any]) -> "Tagger":
        return tagger.Tagger.unpack(content)

    def read_inputs(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Iterator[Item]:
        items = super().read_inputs(inputs, options)
        return _warn_if_untagged(items) if options.get("keep_tags") else items

    def read_sentences(self, *inputs: Any, **options: Any) -> Iterator[Sentence]:
        """Read the inputs with no model. Any raw text among them is split by rules."""
        sentences = split_by_rules(self.read_inputs(inputs, options))
        return (sentence for sentence in sentences if sentence.words or not sentence.passage)

    def _read_raw_text(self, raw: Any, part: str) -> Iterable[Sentence] | None:
        return None if raw is None else select_part(self.read_sentences(raw), part)


def split_by_rules(items: Iterable[Item]) -> Iterator[Sentence]:
    """Split any raw text among the items, where there is no model yet to do so."""
    return splitter.split_passages(lambda text: rules.split_by_rules(text), items)


def _warn_if_untagged(items: Iterable[Item]) -> Iterator[Item]:
    has_tags = False
    for item in items:
        if not has_tags and isinstance(item, Sentence):
            has_tags = bool(item.conllu_lines) or any(item.tags)
        yield item
    if not has_tags:
        warn("the input has no tags to keep; for word/TAG text, add --input-format slash")


def read_items(
    source: Source,
    input_format: InputFormat | None,
    columns: ColumnChoice,
    part: str,
    category: str | Sequence[str] | None,
    tagset: Tagset = "native",
    *,
    documents: DocumentChoice | None = None,
) -> Iterable[Item]:
    """Read an NLTK corpus or a file, refusing the options that apply only to the other."""
    if is_corpus(source):
        if input_format or columns.word or columns.tag or documents:
            raise source.error("a format and columns are for files; this is an NLTK corpus")
        names = category.split(",") if isinstance(category, str) else category or ()
        categories = [name.strip() for name in names]
        return select_part(read_corpus(source, tagset, categories, columns.wants_spans), part)
    if not source.is_missing and (category or part != "all"):
        raise source.error("--category and --part are for NLTK corpora; a file is read whole")
    return read_files(source, input_format, columns, documents or DocumentChoice())


def select_part(sentences: Iterable[Sentence], part: str) -> Iterator[Sentence]:
    """Keep the sentences of a corpus's `part`, and those from files, which have no parts."""
    return (s for s in sentences if part == "all" or s.part in (part, None))
