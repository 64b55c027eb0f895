"""The shipped English entity model and its peers, on people, places and organisations."""

from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from hmmapps import Metrics
from hmmapps.lazy import lazy_imports
from hmmapps.pos import ner
from hmmapps.pos.report.comparison import Tags, extract_tags, score
from hmmapps.pos.report.corpora import Task
from hmmapps.pos.report.peers import SPACY_MODEL, load_spacy, train_crfsuite
from hmmapps.pos.shipped.entities import WNUT_TYPES
from hmmapps.reports import Paper, is_available, percent

with lazy_imports():
    from spacy import tokens as spacy_tokens

WEB, SOCIAL = "uner_en_ewt", "wnut17"
SPACY_TYPES = {"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"}
COMMON_TYPES = {kind: kind for kind in ("PER", "LOC", "ORG")} | WNUT_TYPES | SPACY_TYPES


def to_common_type(tag: str) -> str:
    """Rename an IOB2 tag's type, or give `O` if it is none of the three."""
    prefix, _, kind = tag.partition("-")
    return f"{prefix}-{COMMON_TYPES[kind]}" if kind in COMMON_TYPES else "O"


def score_on_english(tag: Callable[[list[list[str]]], Tags]) -> Metrics:
    figures = {}
    for corpus in (name for name in (WEB, SOCIAL) if is_available(f"{name}-test")):
        task = Task(f"{corpus}-{{}}", has_entities=True)
        task.test = [[(word, to_common_type(gold)) for word, gold in pairs] for pairs in task.test]
        figures[corpus] = score(task, [[*map(to_common_type, own)] for own in tag(task.test_words)])
    return figures


def measure_ours() -> Metrics:
    return score_on_english(lambda words: [s.tag_strings for s in ner.adapter.label(words)])


def measure_crfsuite() -> Metrics:
    with TemporaryDirectory() as folder:
        sentences = Task(f"{WEB}-{{}}", has_entities=True).train
        tagger = train_crfsuite(sentences, Path(folder, WEB))()
        return score_on_english(lambda words: extract_tags(tagger.tag_sents(words)))


def measure_spacy() -> Metrics:
    pipeline = load_spacy("ner")

    def tag(sentences: list[list[str]]) -> Tags:
        documents = (spacy_tokens.Doc(pipeline.vocab, words) for words in sentences)
        return [[f"{w.ent_iob_}-{w.ent_type_}" for w in own] for own in pipeline.pipe(documents)]

    return score_on_english(tag)


def write_section(paper: Paper, systems: Mapping[str, Metrics]) -> None:
    paper.section("The shipped English model")
    paper.text(f"""
        This is `hmm ner label` with no model given. The peers are crfsuite, trained on `{WEB}`, and
        spaCy's `{SPACY_MODEL}`. All are given the gold tokens, and are scored by F1 on people,
        places and organisations alone. `{SOCIAL}`'s corporations and groups count as organisations,
        and spaCy's countries, cities and facilities as places. spaCy learnt from OntoNotes, so it
        is further from home on this text than ours is, and draws some boundaries otherwise.
        """)
    rows = (
        [system, *(percent(own[name]["score"], own[name]["interval"]) for name in (WEB, SOCIAL))]
        for system, own in systems.items()
    )
    paper.table(["System", WEB, SOCIAL], rows)
