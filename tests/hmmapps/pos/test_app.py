import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source
from hmmapps.pos import adapter
from hmmapps.pos.model import training
from hmmcore import write_archive
from shell import hmm, refusal


def parse_tagged(*sentences):
    return [[tuple(token.split("/")) for token in sentence.split()] for sentence in sentences]


TOY = parse_tagged("the/D can/N rusts/V", "dogs/N can/M bark/V", "the/D caf\u00e9/N can/M open/V")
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


@pytest.fixture(scope="module", params=["hybrid", "trigram", "first-order"])
def model(request):
    return adapter.train(TOY * 5, method=request.param)


def test_all_taggings_add_up_to_one_and_to_the_confidences(model):
    words = ["zzz", "can", "qqq"]
    [found] = adapter.label(words, model=model, n_best=100)
    probabilities = [tagging.probability for tagging in found.taggings]
    assert found.taggings[0].tags == found.tags
    assert probabilities == pytest.approx(sorted(probabilities, reverse=True))
    assert sum(probabilities) == pytest.approx(1, abs=1e-5)
    [sure] = adapter.label(words, model=model, confidence=True)
    marginals = [sum(p for tags, p in found.taggings if tags[i] == sure.tags[i]) for i in range(3)]
    if model.scorer.name != "hybrid":  # which calibrates them
        assert sure.confidences == pytest.approx(marginals, abs=0.01)


def test_pinned_tags_are_kept_even_if_never_seen_with_the_word(model):
    sentence = [("the", "V"), ("can", None)]
    [found] = adapter.label(sentence, model=model, keep_tags=True, n_best=5)
    assert {tags[0] for tags, _ in found.taggings} == {"V"}
    assert adapter.label(sentence, model=model)[0].tags[0] == "D"


def test_output_formats(model):
    adapter.save(model, "m.hmmz")

    def label(*options):
        return hmm("pos", "label", "-", "-m", "m.hmmz", *options, stdin=b"the\ncan\n").out

    assert label() == "the\tD\ncan\tN\n\n"
    assert label("--format", "slash") == "the/D can/N\n"
    assert label("--format", "slash", "--n-best", 2).startswith("the/D can/N\t1\t")
    assert label("--n-best", 2).startswith("the\tD\t1\t")
    assert label("--n-best", 2, "--format", "conllu").startswith("# rank = 1\n# probability = ")
    assert 0.5 < float(label("--confidence").split()[2]) <= 1
    assert label("--confidence", "--format", "conllu").count("\tConfidence=") == 2


def test_a_sentence_of_100_000_tokens(model):
    Path("long.tsv").write_text("the\ncan\ncan\nbark\n" * 25_000)
    [found] = adapter.label("long.tsv", model=model, confidence=True)
    assert found.tags[::4] == ["D"] * 25_000
    assert len(found.confidences) == 100_000


def test_punctuation_is_normalised_to_the_models_conventions():
    model = adapter.train(
        parse_tagged("``/Q is/V n't/R --/H -LRB-/L .../E ''/Z") * 9, method="trigram"
    )
    for opening, closing in ['""', "\u201c\u201d"]:
        words = [opening, "is", "n\u2019t", "\u2014", "(", "\u2026", closing]
        found = adapter.label([words, words], model=model)
        assert [s.pairs for s in found] == [list(zip(words, "QVRHLEZ", strict=True))] * 2


def test_raw_text_and_a_dictionary():
    Path("raw.txt").write_text("the dog barks\n\nthe bark falls\n\nthe dogs bark\n\n" * 9)
    Path("words").write_text("the D\ndog N\ndogs\tN\nbarks V\nfalls V\nbark N\nbark V\n")
    assert hmm("pos", "train", "raw.txt", "--dictionary", "words", "-o", "m.hmmz").status == 0
    found = adapter.label([["the", "bark", "falls"], ["the", "dogs", "bark"]], model="m.hmmz")
    assert [sentence.tags for sentence in found] == [list("DNV")] * 2
    model = adapter.train(TOY * 5, raw="raw.txt", method="trigram")
    assert adapter.label(["the", "can", "rusts"], model=model)[0].tags == list("DNV")
    Path("words").write_text("the D\ndog\n")
    assert "words, line 2" in refusal("pos", "train", "raw.txt", "--dictionary", "words", "-o", "n")


@pytest.mark.parametrize(
    ("tagset", "tags"),
    [("native", "DT NN ."), ("universal", "DET NOUN ."), ("upos", "DET NOUN PUNCT")],
)
def test_the_shipped_models_tag_sets(tagset, tags):
    out = hmm("pos", "label", "-", "--tagset", tagset, stdin=b"The dog.").out
    assert out.split()[1::2] == tags.split()


def test_the_shipped_model_reads_typed_punctuation():
    text = 'He said "no" \u2014 or \u201cnot now\u2026\u201d'
    out = hmm("pos", "label", "-", stdin=text.encode()).out
    signs = [line for line in out.splitlines() if line and not line[0].isalpha()]
    assert signs == ['"\t``', "\"\t''", "\u2014\t:", "\u201c\t``", "\u2026\t:", "\u201d\t''"]


@pytest.mark.parametrize(("text", "absent"), [("a\nb\n", "nltk"), ("A dog.", "scipy.stats")])
def test_the_command_leaves_slow_libraries_alone(text, absent):
    code = "import sys, hmmapps.__main__ as m; print(m.run(), *sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "pos", "label", "-"]
    printed = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stderr
    status, *modules = printed.splitlines()[-1].split()
    assert status == "0"
    assert not {absent, "sklearn", "pandas", "matplotlib"} & set(modules)


def test_context_settles_an_ambiguous_word(model):
    found = adapter.label([["the", "can", "can", "bark"], [], ["dogs", "can", "open"]], model=model)
    assert [sentence.tags for sentence in found] == [list("DNMV"), [], list("NMV")]


def test_an_unknown_word_is_tagged_by_its_suffix_in_any_script():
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
def test_any_training_text_gives_a_model_that_can_tag_anything(sentences, words):
    model = adapter.train([[("a", "X")], *sentences])
    [found] = adapter.label([words], model=model)
    assert len(found.tags) == len(words)
    assert set(found.tags) <= {"X", "Y", "Z"}


def test_the_default_method_beats_the_commonest_tag_of_each_word():
    adapter.train("sample-text-train", output="m.hmmz")
    seen = defaultdict(Counter)
    for sentence in adapter.read(Source("sample-text-train")):
        for word, tag in sentence.pairs:
            seen[word][tag] += 1
    commonest = {word: tags.most_common(1)[0][0] for word, tags in seen.items()}
    gold = [pair for s in adapter.read(Source("sample-text-test")) for pair in s.pairs]
    predicted = [
        pair for s in adapter.label("sample-text-test", model="m.hmmz") for pair in s.pairs
    ]
    right = np.array([a == b for a, b in zip(gold, predicted, strict=True)])
    known = np.array([word in seen for word, _ in gold])

    scores = json.loads(hmm("pos", "evaluate", "sample-text-test", "-m", "m.hmmz", "--json").out)
    assert scores["accuracy"] == pytest.approx(right.mean())
    assert scores["known_accuracy"] == pytest.approx(right[known].mean())
    assert scores["unknown_accuracy"] == pytest.approx(right[~known].mean())
    assert right.mean() > np.mean([commonest.get(word, "NN") == tag for word, tag in gold]) + 0.02


def test_labelling_conllu_changes_the_models_column_alone():
    Path("gold.conllu").write_text(GOLD * 9)
    blank = CONLLU.format(*"______").encode()
    for column, tags in [("upos", "NOUN _ AUX _ PART _"), ("xpos", "_ NNS _ MD _ RB")]:
        hmm("pos", "train", "gold.conllu", "--column", column, "-o", "m.hmmz")
        out = hmm("pos", "label", "-", "-m", "m.hmmz", stdin=blank).out
        assert out == CONLLU.format(*tags.split())
        assert adapter.evaluate("gold.conllu", model="m.hmmz")["accuracy"] == 1


def test_penn_tags_go_to_xpos():
    out = hmm("pos", "label", "-", "--format", "conllu", stdin=b"the").out
    assert out.endswith("# text = the\n1\tthe\t_\t_\tDT\t_\t_\t_\t_\t_\n\n")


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
        ("train - --tagset universal -o m.hmmz", b"dogs\tNNS\n", "cannot map your own tags"),
        ("label - --category news", b"dogs\n", "are for NLTK corpora"),
        ("label - --n-best 0", b"dogs\n", "must be from 1"),
        ("label - --n-best 2 --confidence", b"dogs\n", "not both"),
        ("label - --keep-tags", b"dogs\tnoun\n", "cannot keep the tag 'noun'"),
        ("label - --format slash", b"New York\tNNP\n", "cannot hold a space"),
        ("label - --plot p.png", b"", "nothing to draw"),
        ("label treebnak", b"", "treebnak: no such file"),
    ],
)
def test_refusals(arguments, stdin, message):
    assert message in refusal("pos", *arguments.split(), stdin=stdin)


@pytest.mark.parametrize(
    "arguments",
    [
        "pos label - --confidence --format slash",
        "pos label a.txt --confidence -o {name}.slash",
        "pos label - --n-best 2 --format jsonl",
        "ner label - --n-best 2 -o out.spans",
        "ner label - --n-best 2 -o out.jsonl",
    ],
)
def test_an_output_with_no_place_for_an_option_is_refused_before_the_model_is_read(arguments):
    assert "has no place for" in refusal(*arguments.split(), "-m", "absent.hmmz", stdin=b"dogs\n")


def test_label_in_python_refuses_such_an_output_too(tmp_path):
    with pytest.raises(BadInputError, match="no place for confidences"):
        adapter.label([["dogs"]], model="absent.hmmz", output=tmp_path / "a.txt", confidence=True)


def test_limits(monkeypatch):
    with pytest.raises(BadInputError, match="if the tag comes first"):
        adapter.train([("NN", f"word{i}") for i in range(30)])
    monkeypatch.setattr(training, "MAX_TAGS", 3)
    with pytest.raises(BadInputError, match="4 different tags, and the limit is 3"):
        adapter.train(TOY)


@pytest.mark.parametrize(
    "damage",
    [{"method": "x"}, {"scorer": {}}, {"column": "id"}, {"scheme": "x"}, {"scheme": "IOB2"}],
)
def test_a_model_whose_parts_do_not_fit_is_refused(damage):
    write_archive("m.hmmz", "pos", adapter.pack(adapter.train(TOY)) | damage)
    with pytest.raises(BadInputError, match="not a usable pos model"):
        adapter.load("m.hmmz")
