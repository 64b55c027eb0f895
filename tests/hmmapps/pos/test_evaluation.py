import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.chunk import ChunkScore, conlltags2tree
from nltk.metrics import ConfusionMatrix

from hmmapps import BadInputError, Source
from hmmapps.pos import Sentence, adapter, ner
from hmmapps.pos.evaluation import score_entities, score_tagger
from shell import hmm, refusal

IOB2 = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_echo_tagger(tags, scheme=None):
    """A tagger that gives each word itself as its tag, and knows the capitals."""

    def tag(sentences, confidence):
        return [replace(s, tags=s.words, confidences=[0.75] * len(s.words)) for s in sentences]

    return SimpleNamespace(
        tags=tags,
        scheme=scheme,
        column="upos",
        training_fingerprints=np.zeros(0),
        tag=tag,
        knows=lambda words, _: np.array([word.isupper() for word in words]),
    )


def sentence(predicted, gold):
    return Sentence(predicted.split(), [None if tag == "?" else tag for tag in gold.split()])


def test_a_worked_example_of_tags():
    sentences = [
        sentence("N V x", "N V x"),
        sentence("N N x V", "V V N ?"),
        sentence("", ""),
        sentence("N", "?"),
    ]
    scores = score_tagger(make_echo_tagger(["N", "V", "x"]), sentences)
    expected = {
        "accuracy": 3 / 6,
        "accuracy_interval": [0, 1],
        "known_accuracy": 2 / 4,
        "unknown_accuracy": 1 / 2,
        "sentence_accuracy": 1 / 2,
        "sentences": 2,
        "tokens": 6,
        "untagged_tokens": 2,
    }
    assert {name: scores[name] for name in expected} == expected
    assert scores["calibration"]["expected_error"] == 0.25
    assert [list(row.values()) for row in scores["confusions"]] == [
        ["V", "N", 2, 2 / 3, ["N"]],
        ["N", "x", 1, 1 / 3, ["x"]],
    ]


def test_the_scores_of_real_text_are_nltks():
    model = adapter.train("sample-text-train")
    gold = [tag for s in adapter.read(Source("sample-text-test")) for tag in s.tags]
    predicted = [tag for s in adapter.label("sample-text-test", model=model) for tag in s.tags]
    matrix = ConfusionMatrix(gold, predicted)
    scores = adapter.evaluate("sample-text-test", model=model)

    assert {row["tag"] for row in scores["by_tag"]} == {*gold, *predicted}
    for row in scores["by_tag"]:
        expected = [f(row["tag"]) for f in (matrix.precision, matrix.recall, matrix.f_measure)]
        assert [row[name] or 0 for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    counts = {(row["actual"], row["predicted"]): row["count"] for row in scores["confusions"]}
    assert counts == {(a, b): matrix[a, b] for a, b in zip(gold, predicted, strict=True) if a != b}
    low, high = scores["accuracy_interval"]
    assert low < scores["accuracy"] == np.mean(np.array(gold) == predicted) < high < low + 0.02


PAIRS = st.lists(st.tuples(st.sampled_from(IOB2), st.sampled_from(IOB2)), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(PAIRS, min_size=1, max_size=4))
def test_entity_scores_are_those_of_nltks_chunk_scorer(text):
    sentences = [Sentence(*map(list, zip(*pairs, strict=True))) for pairs in text]
    expected = ChunkScore()
    for s in sentences:
        expected.score(
            *(conlltags2tree([("w", "t", t) for t in side]) for side in (s.tags, s.words))
        )
    scores = score_entities(make_echo_tagger(IOB2, "IOB2"), sentences)
    assert [scores[name] or 0 for name in ("precision", "recall", "f1")] == pytest.approx(
        [expected.precision(), expected.recall(), expected.f_measure()]
    )


def test_a_worked_example_of_entities_in_another_scheme():
    sentences = [
        sentence("B-PER I-PER O B-LOC", "B-PER E-PER O S-PER"),  # right; the wrong type
        sentence("B-LOC O B-PER", "B-LOC E-LOC ?"),  # too short; not scored
    ]
    scores = score_entities(make_echo_tagger(IOB2, "IOB2"), sentences)
    assert [scores[name] for name in ("precision", "recall", "f1")] == pytest.approx([1 / 3] * 3)
    assert [list(row.values()) for row in scores["by_type"]] == [
        ["PER", 2, 1, 1, 0.5, pytest.approx(2 / 3)],
        ["LOC", 1, 2, 0, 0, 0],
    ]
    assert scores["calibration"]["reliability"][0]["accuracy"] == 4 / 6


def test_entities_of_other_types_are_refused_however_many_words_are_outside():
    with pytest.raises(BadInputError, match="100% of the entities have a type that the model"):
        score_entities(make_echo_tagger(IOB2, "IOB2"), [sentence("O O O O", "O O O B-GENE")])


def test_odd_tags_stay_text_when_printed_and_drawn():
    odd = ["$\\no{$", "[red]a_b", "_x"]
    adapter.train([list(zip("abc", odd, strict=True))], output="m.hmmz")
    Path("test.tsv").write_text(f"a\t{odd[0]}\nb\t{odd[2]}\nc\t{odd[2]}\nb\t{odd[1]}\n")
    status, out, err = hmm("pos", "evaluate", "test.tsv", "-m", "m.hmmz", "--plot", "p.svg")
    assert (status, err) == (0, "")
    for tag in odd:
        assert f"  {tag}  " in out
        assert f"{tag} (" in Path("p.svg").read_text()


@pytest.mark.parametrize(("text", "f1"), [(b"in\tO\nRome\tB-LOC\n", 1), (b"in\tO\n", None)])
def test_ner_evaluates_and_draws(text, f1):
    ner.adapter.train([[("lives", "O"), ("in", "O"), ("Rome", "B-LOC")]] * 9, output="m.hmmz")
    command = ["ner", "evaluate", "-", "-m", "m.hmmz"]
    _, out, err = hmm(*command, "--json", "--plot", "p.png", stdin=text)
    assert (json.loads(out)["f1"], err) == (f1, "")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "marks no span" in refusal(*command, stdin=b"Rome\tNNP\n")
