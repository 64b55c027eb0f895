from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps import BadInputError, Source
from hmmapps.pos import Sentence, adapter, ner
from hmmapps.pos.formats import files

TSV = '#\t#\n"\t``\nNew York\tNNP\n1/2\tCD\n\nbark\n.\t.\n\n'
PAIRS = [
    [("#", "#"), ('"', "``"), ("New York", "NNP"), ("1/2", "CD")],
    [("bark", None), (".", ".")],
]


ROW = "\t_" * 8 + "\n"


def read(folder, name, text, **options):
    (folder / name).write_bytes(text.encode())
    return [s.pairs for s in adapter.read_sentences(folder / name, **options) if s.words]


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
        "word\tpos_tag\n" + TSV,
    ],
    ids=["clean", "windows", "empty sentences", "padded", "no last newline", "header", "pos_tag"],
)
def test_tsv_as_people_save_it(tmp_path, name, text):
    assert read(tmp_path, name, text) == PAIRS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "a\tDT\n\nb\tNN\tO\n", "line 3: expected a token and a tag, found 3"),
        ("a.tsv", "a\tDT\n\tNN\n", "line 2: the tag 'NN' has no token"),
        ("a.tsv", "\na\tDT\ndog NN\n", "line 3: expected a tab"),
        ("a.tsv", "My corpus\n\na\tDT\n", "line 1: .* 'My corpus'; delete any title"),
        ("a.txt", "\nMy corpus\t\n\t\na\tDT\nb\tNN\n", "line 2: .* delete any title"),
        ("a.tsv", "Corpus\nword\ttag\na\tDT\n", "line 1: .* delete any title"),
        ("a.tsv", "Corpus\n\na\tDT\n", "line 1: .* 'Corpus'; delete any title"),
        ("a.tsv", "\nCorpus\t\na\tDT\n\nb\tNN\n", "line 2: .* 'Corpus'; delete any title"),
        ("a.tsv", "a dog\nbarks at it\n", "line 1: expected a token a line"),
        ("a.conll", "a DT O\nb NN O\n\nc O\n", "line 4: expected 3 columns, found 2"),
        ("a.txt", "a/DT b/NN\nc/DT /NN\n", "line 2: the tag 'NN' has no token"),
        ("a.tsv", "\na;DT\n;\nb;NN\n", "line 2: expected a tab between token and tag"),
        ("a.tsv", "```tsv\na\tDT\n```\n", "line 1: .* delete any title"),
        ("a.txt", "a\0 \0d\0", "line 1: text has no NUL"),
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
        ("Yes.\nGo!\n", ["Yes .", "Go !"]),
        ("Mr.\nLi\nleft\n.\n", ["Mr. Li left ."]),
        ("घर है। वह है।", ["घर है ।", "वह है ।"]),
        ("dogs\nbark\n", ["dogs bark"]),
        ("Title\n\nOne\n\n\tDogs bark\nat night.\n", ["Title", "One", "Dogs bark at night ."]),
        ('Dr. Li said "no." We left.', ['Dr. Li said " no . "', "We left ."]),
        ("I don\u2019t pay $3.50!", ["I do n\u2019t pay $ 3.50 !"]),
        (f"# text = Hi\n1\tHi{ROW}", ["Hi"]),
        ("Go home.\u00a0Now.", ["Go home .", "Now ."]),
        ("", []),
        ("Well,\nthen,\n", ["Well , then ,"]),
        ("Dogs bark\nCats sleep\n", ["Dogs bark Cats sleep"]),
        ("and/or\n", ["and/or"]),
        ("Not now\u2026 or\u2014ever", ["Not now \u2026 or \u2014 ever"]),
        (
            "(See https://a.org/x?y=1&z=2), a.b@c.org.",
            ["( See https://a.org/x?y=1&z=2 ) , a.b@c.org ."],
        ),
    ],
)
def test_the_format_of_a_file_without_an_extension_is_detected(tmp_path, text, sentences):
    found = read(tmp_path, "input", text)
    assert [[word for word, _ in pairs] for pairs in found] == [s.split() for s in sentences]


CONLL = "-DOCSTART- -X- O O\n\nEU NNP B-NP B-ORG\n# # O O\n\n\n1/2 CD B-NP O\n"


@pytest.mark.parametrize("name", ["a.conll", "a.tsv", "a"])
@pytest.mark.parametrize("separator", [" ", "\t", "   "])
def test_conll_columns(tmp_path, name, separator):
    text = "\ufeff" + CONLL.replace(" ", separator).replace("\n", "\r\n")
    assert read(tmp_path, name, text) == [[("EU", "NNP"), ("#", "#")], [("1/2", "CD")]]
    assert read(tmp_path, name, text, word_column=2, tag_column=3)[1] == [("CD", "B-NP")]
    assert [s.tags for s in ner.adapter.read(Source(tmp_path / name))] == [["B-ORG", "O"], ["O"]]
    with pytest.raises(BadInputError, match="columns from 1 to 4"):
        read(tmp_path, name, text, tag_column=5)


def test_a_comment_among_columns_with_tabs(tmp_path):
    assert read(tmp_path, "a.tsv", "# from here\na\tX\tO\n#\t#\tO\n") == [[("a", "X"), ("#", "#")]]


def test_numbered_columns_with_comments(tmp_path):
    (tmp_path / "a.iob2").write_text("# text = # Li\n1\t#\tO\t-\n2\tLi\tB-PER\t-\n")
    [sentence] = ner.adapter.read(Source(tmp_path / "a.iob2"))
    assert sentence.pairs == [("#", "O"), ("Li", "B-PER")]


def test_a_tag_follows_the_last_slash(tmp_path):
    assert read(tmp_path, "a", "\ufeff1/2/CD //SYM #/# and/or/CC\r\n\r\ndog a/b/\n") == [
        [("1/2", "CD"), ("/", "SYM"), ("#", "#"), ("and/or", "CC")],
        [("dog", None), ("a/b", None)],
    ]


@pytest.mark.parametrize(
    "text", ["a\nb\tX\nc\tY\n\n", "a\nb\tX\n\nc\nd\tY\n", "a\t_\n\nb\tX\n", "a\nb\n\nc\tX\n"]
)
def test_a_first_token_without_a_tag_is_not_taken_for_a_title(tmp_path, text):
    (tmp_path / "a.tsv").write_text(text)
    assert next(adapter.read_sentences(tmp_path / "a.tsv")).pairs[0] == ("a", None)


LINES = ["a", "b", "", "", " ", "a\tX", "b\tY", "a\t", "a\t_", "a b", "a b\tX", "\tX", "a\tX\tY"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(LINES), max_size=12), st.integers(1, 20))
def test_blocks_of_any_size_read_like_single_lines(tmp_path_factory, lines, size):
    def outcome(text):
        try:
            with patch.object(files, "check_for_title"):  # which sees only the first block
                return read(tmp_path_factory.getbasetemp(), "a.tsv", text, input_format="tsv")
        except BadInputError as error:
            return str(error)

    # Padding sends every block down the line-by-line path.
    expected = outcome("".join(f"{line} \n" for line in lines))
    with patch.object(files, "CHARACTERS_PER_BLOCK", size):
        found = outcome("\n".join(lines))
    # Of two errors, a small block may meet the earlier one first.
    assert found == expected or (isinstance(expected, str) and "expected a tab" in found)


def test_an_error_far_into_a_file_has_its_line_number(tmp_path):
    with pytest.raises(BadInputError, match="line 90001: the tag 'X'"):
        read(tmp_path, "a.tsv", "a\tX\nb\tY\n\n" * 30_000 + "\tX\n")


def test_input_format_overrules_detection(tmp_path):
    assert read(tmp_path, "a.tsv", "Hi!\n", input_format="text") == [[("Hi", None), ("!", None)]]


@pytest.mark.parametrize(
    "text",
    [
        '"token"\t"tag"\n"a"\t"DT"\n""""\t"Q"\n""\t""\n"b c"\t"NN"\n',
        '"a"\t"DT"\n"\\""\t"Q"\n\n"b c"\t"NN"',
        'tag\ttoken\nDT\ta\nQ\t"\n\nNN\tb c\n',
    ],
)
def test_tables_as_other_programs_write_them(tmp_path, text):
    assert read(tmp_path, "a.tsv", text) == [[("a", "DT"), ('"', "Q")], [("b c", "NN")]]


@pytest.mark.parametrize("name", ["a.txt", "a"])
@pytest.mark.parametrize(
    ("text", "is_running"),
    [
        ("今天下雨。\n我们不去。\n", True),
        ("标题\n\n今天下雨所以我们都不去图书馆\n", True),
        ("วันนี้ฝนตกหนักมากเราจึงไม่ได้ออกไปข้างนอก\nพรุ่งนี้เราจะไปเที่ยวทะเลด้วยกันนะครับ\n", True),
        ("今天\n下雨\n。\n\n中华人民共和国\n", False),
    ],
)
def test_lines_without_spaces_may_be_running_text(tmp_path, name, text, is_running):
    (tmp_path / name).write_text(text, encoding="utf-8")
    first = next(iter(adapter.read(Source(tmp_path / name))))
    assert isinstance(first, Sentence) != is_running


def test_a_table_of_one_word_texts_is_refused_by_its_header(tmp_path):
    (tmp_path / "a.tsv").write_text("text\tlabel\nGreat\tpos\nAwful\tneg\n")
    with pytest.raises(BadInputError, match="--text-column"):
        adapter.label(tmp_path / "a.tsv")
