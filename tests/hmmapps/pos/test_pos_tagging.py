import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source
from hmmapps.pos import adapter, training
from hmmcore import write_archive
from shell import hmm, refusal


def tagged(*sentences):
    return [[tuple(token.split("/")) for token in sentence.split()] for sentence in sentences]


TOY = tagged("the/D can/N rusts/V", "dogs/N can/M bark/V", "the/D caf\u00e9/N can/M open/V")
CONLLU = """\
# text = Dogs can't
1\tDogs\tdog\t{}\t{}\t_\t2\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\t{}\t{}\t_\t0\troot\t_\t_
3\tn't\tnot\t{}\t{}\t_\t2\tadvmod\t_\tSpaceAfter=No
3.1\tfly\tfly\tVERB\tVB\t_\t_\t_\t2:conj\t_

# a comment alone

"""
GOLD = CONLLU.format("NOUN", "NNS", "AUX", "MD", "PART", "RB")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_context_settles_an_ambiguous_word():
    model = adapter.train(TOY)
    found = adapter.label([["the", "can", "can", "bark"], [], ["dogs", "can", "open"]], model=model)
    assert [sentence.tags for sentence in found] == [list("DNMV"), [], list("NMV")]


def test_an_unseen_word_is_tagged_by_its_ending_in_any_script():
    verbs = [[(f"{stem}ать", "V")] for stem in ("чит", "пис", "игр", "дум")]
    nouns = [[(f"{stem}ник", "N")] for stem in ("учеб", "чай", "спут", "днев")]
    found = adapter.label([["летать"], ["ночник"]], model=adapter.train(verbs + nouns))
    assert [sentence.tags for sentence in found] == [["V"], ["N"]]


def test_a_decomposed_accent_is_the_same_word_and_is_written_as_given():
    model = adapter.train(TOY)
    assert adapter.evaluate([("cafe\u0301", "N")], model=model)["unknown_tokens"] == 0
    assert adapter.label(["cafe\u0301"], model=model)[0].pairs == [("cafe\u0301", "N")]


WORDS = st.text("aAb1-\u00e9", min_size=1, max_size=3)
TOKENS = st.tuples(WORDS, st.sampled_from(["X", "Y", "Z", None]))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(TOKENS, max_size=6), max_size=8), st.lists(st.text(), min_size=1))
def test_any_training_text_gives_a_true_hmm_that_can_tag_anything(sentences, words):
    model = adapter.train([[("a", "X")], *sentences])
    np.testing.assert_allclose(model.hmm.emissions.probabilities.sum(axis=1), 1)
    [found] = adapter.label(words, model=model)
    assert len(found.tags) == len(words)
    assert set(found.tags) <= {"X", "Y", "Z"}


def test_the_default_model_beats_the_commonest_tag_of_each_word():
    seen = defaultdict(Counter)
    for sentence in adapter.read(Source("sample-text-train")):
        for word, tag in sentence.pairs:
            seen[word][tag] += 1
    commonest = {word: tags.most_common(1)[0][0] for word, tags in seen.items()}
    truth = [pair for s in adapter.read(Source("sample-text-test")) for pair in s.pairs]
    guesses = [pair for s in adapter.label("sample-text-test") for pair in s.pairs]
    right = np.array([a == b for a, b in zip(truth, guesses, strict=True)])
    known = np.array([word in seen for word, _ in truth])

    scores = json.loads(hmm("pos", "evaluate", "sample-text-test", "--json").out)
    assert scores["accuracy"] == pytest.approx(right.mean())
    assert scores["known_accuracy"] == pytest.approx(right[known].mean())
    assert scores["unknown_accuracy"] == pytest.approx(right[~known].mean())
    assert right.mean() > np.mean([commonest.get(word, "NN") == tag for word, tag in truth]) + 0.02


def test_labelling_conllu_changes_the_models_column_alone():
    Path("gold.conllu").write_text(GOLD * 9)
    blank = CONLLU.format(*"______").encode()
    for column, tags in [("upos", "NOUN _ AUX _ PART _"), ("xpos", "_ NNS _ MD _ RB")]:
        hmm("pos", "train", "gold.conllu", "--column", column, "-o", "m.hmmz")
        out = hmm("pos", "label", "-", "-m", "m.hmmz", stdin=blank).out
        assert out == CONLLU.format(*tags.split())
        assert adapter.evaluate("gold.conllu", model="m.hmmz")["accuracy"] == 1


def test_penn_tags_go_to_xpos():
    out = hmm("pos", "label", "-", "--format", "conllu", stdin=b"the\n").out
    assert out == "1\tthe\t_\t_\tDT\t_\t_\t_\t_\t_\n\n"


def test_missing_tags_are_neither_learnt_nor_scored():
    model = adapter.train([*TOY, [("the", "D"), ("cat", None)]])
    assert model.tags == list("DMNV")
    scores = adapter.evaluate([("the", "D"), ("cat", None)], model=model)
    assert (scores["accuracy"], scores["tokens"], scores["untagged_tokens"]) == (1, 1, 1)


def test_scoring_training_sentences_is_never_silent():
    Path("a.tsv").write_text("dogs\tN\nbark\tV\n")
    hmm("pos", "train", "a.tsv", "-o", "m.hmmz")
    _, out, err = hmm("pos", "evaluate", "a.tsv", "-m", "m.hmmz", "--json", "--quiet")
    assert json.loads(out)["tokens_in_training_sentences"] == 2
    assert "not a held-out score: 100%" in err


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("train - -o m.hmmz", b"Dogs bark.", "no tags to learn from"),
        ("evaluate -", b"", "no tags to score against"),
        ("evaluate -", b"dogs\tNOUN\n", "a tag that the model lacks"),
        ("label - --tagset universal", b"dogs\n", "are for NLTK corpora"),
        ("label - --plot p.png", b"", "nothing to draw"),
        ("label treebnak", b"", "treebnak: no such file"),
    ],
)
def test_refusals(arguments, stdin, message):
    assert message in refusal("pos", *arguments.split(), stdin=stdin)


def test_limits(monkeypatch):
    monkeypatch.setattr(training, "MOST_EMISSIONS", 20)
    model = adapter.train(TOY)
    assert model.hmm.emissions.probabilities.size <= 20
    assert model.knows("can")
    monkeypatch.setattr(training, "MOST_TAGS", 3)
    with pytest.raises(BadInputError, match="4 different tags, and the limit is 3"):
        adapter.train(TOY)


@pytest.mark.parametrize(
    "damage",
    [{"words": ["a"]}, {"classes": ["a"]}, {"hmm": 1}, {"column": "id"}, {"words": None}],
)
def test_a_model_whose_parts_do_not_fit_is_refused(damage):
    write_archive("m.hmmz", "pos", adapter.pack(adapter.train(TOY)) | damage)
    with pytest.raises(BadInputError, match="not a usable pos model"):
        adapter.load("m.hmmz")
