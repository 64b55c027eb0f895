import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source
from hmmapps.pos import adapter, raw_text, split_text
from hmmapps.pos.sentence import sentences_from_python

TSV = '#\t#\n"\t``\nNew York\tNNP\n1/2\tCD\n\nbark\n.\t.\n\n'
PAIRS = [
    [("#", "#"), ('"', "``"), ("New York", "NNP"), ("1/2", "CD")],
    [("bark", None), (".", ".")],
]
ROW = "\t_" * 8 + "\n"


def read(folder, name, text, **options):
    (folder / name).write_bytes(text.encode())
    return [sentence.pairs for sentence in adapter.read(Source(folder / name), **options)]


@pytest.mark.parametrize("name", ["a.tsv", "a.txt", "a"])
@pytest.mark.parametrize(
    "text",
    [
        TSV,
        "\ufeff" + TSV.replace("\n", "\r\n"),
        "\n\n" + TSV.replace("\n\n", "\n\t\n \n\n"),
        TSV.replace("\n", " \t\n"),
        TSV.rstrip(),
        "Token\tTag\n" + TSV,
    ],
    ids=["clean", "windows", "empty sentences", "padded", "no last newline", "header"],
)
def test_tsv_as_people_save_it(tmp_path, name, text):
    assert read(tmp_path, name, text) == PAIRS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "a\tDT\n\nb\tNN\tO\n", "line 3: expected a token and a tag, found 3"),
        ("a.tsv", "a\tDT\n\tNN\n", "line 2: the tag 'NN' has no token"),
        ("a.tsv", "\na\tDT\ndog NN\n", "line 3: expected a tab"),
        ("a.tsv", "a DT\ndog NN\n", "line 1: expected a token a line"),
        ("a.tsv", "\na;DT\n;\nb;NN\n", "line 2: expected a tab between token and tag"),
        ("a.tsv", '"a"\t"DT"\n"b"\t"NN"\n', "line 1: expected .* no quoting"),
        ("a.txt", "a\0 \0d\0", "line 1: this is not UTF-8"),
        ("a.conllu", f"# c\n1\ta{ROW}2\tb\n", "line 3: expected 10 columns"),
        ("a.conllu", f"\nx\ta{ROW}", "line 2: 'x' is not a word number"),
        ("a.conllu", f"1\ta{ROW}1\tb{ROW}", "line 2: a sentence starts with no empty line"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, name, text, message):
    with pytest.raises(BadInputError, match=f"{name}, {message}"):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Hello.\n", ["Hello ."]),
        ("dogs\nbark\n", ["dogs bark"]),
        ("Title\n\nOne\n\n\tDogs bark\nat night.\n", ["Title", "One", "Dogs bark at night ."]),
        ('Dr. Li said "no." We left.', ['Dr. Li said " no . "', "We left ."]),
        ("I don\u2019t pay $3.50!", ["I do n\u2019t pay $ 3.50 !"]),
        (f"# text = Hi\n1\tHi{ROW}", ["Hi"]),
        ("Go home.\u00a0Now.", ["Go home .", "Now ."]),
        ("", []),
    ],
)
def test_a_file_without_an_ending_is_known_by_its_look(tmp_path, text, sentences):
    found = read(tmp_path, "input", text)
    assert [[word for word, _ in pairs] for pairs in found] == [s.split() for s in sentences]


def test_input_format_overrules_the_look(tmp_path):
    assert read(tmp_path, "a.tsv", "Hi!\n", input_format="text") == [[("Hi", None), ("!", None)]]


PIECES = [*"aB1 .,\"'`(-?\n\u201c\u2019\u0301\u00a0", "cannot", "n't", "...", "gonna", "'tis"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_splitting_neither_loses_nor_changes_a_character(text):
    words = [word for sentence in split_text(text) for word in sentence.words]
    assert all(words)
    assert "".join(words) == "".join(text.split())


def test_a_paragraph_too_long_to_hold_is_still_cut_between_sentences(monkeypatch):
    monkeypatch.setattr(raw_text, "CHARACTERS_HELD", 50)
    sentences = split_text("Dogs bark\nat night. Dogs\nbark at night. " * 20)
    assert [s.words for s in sentences] == [["Dogs", "bark", "at", "night", "."]] * 40


def test_python_objects():
    def pairs(data):
        return [sentence.pairs for sentence in sentences_from_python(data)]

    assert pairs(iter(PAIRS)) == PAIRS
    assert pairs(PAIRS[0]) == PAIRS[:1]
    assert pairs([[], ["a", "b"]]) == [[], [("a", None), ("b", None)]]
    with pytest.raises(BadInputError, match="not 3"):
        pairs(["a", 3])


def test_corpora_on_nltks_path_are_split_and_mapped(tmp_path):
    """In a process of its own, since NLTK keeps a corpus once it has found it."""
    trees = [f"( (S (-NONE- *) (NNS w{i})) )\n( (S (-NONE- *)) )\n" for i in range(20)]
    for name, text in {
        "corpora/treebank/combined/wsj_0001.mrg": "".join(trees),
        "corpora/conll2000/train.txt": "a DT B-NP\n\nb NN B-NP\n",
        "corpora/conll2000/test.txt": "c NN B-NP\n",
        "corpora/indian/hindi.pos": "<Sentence id=1>\nx_NN y_VM\n</Sentence>\n",
        "taggers/universal_tagset/en-ptb.map": "NNS\tNOUN\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o644)
    code = """if True:
        import json, hmmdata
        hmmdata.fetch = None  # a corpus that is not found must fail, not be downloaded
        from hmmapps import Source
        from hmmapps.pos import adapter
        def read(name, **options):
            return [sentence.pairs for sentence in adapter.read(Source(name), **options)]
        print(json.dumps([
            read("treebank", part="test", tagset="universal"),
            read("conll2000", part="test"),
            read("indian"),
            list(adapter.train("treebank").words),
            adapter.evaluate("treebank", model=adapter.train("treebank"))["unknown_tokens"],
        ]))
    """
    folders = {name: str(tmp_path) for name in ("NLTK_DATA", "HMM_DATA", "HMM_CACHE")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | folders)
    treebank, conll2000, indian, learnt, unknown = json.loads(printed)
    assert treebank == [[["w9", "NOUN"]], [["w19", "NOUN"]]]
    assert conll2000 == [[["c", "NN"]]]
    assert indian == [[["x", "NN"], ["y", "VM"]]]
    assert set(learnt) == {f"w{i}" for i in range(20)} - {"w9", "w19"}
    assert unknown == 2
