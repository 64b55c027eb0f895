import pytest

from hmmapps import BadInputError
from hmmapps.pos.formats.dictionary import load_dictionary


def test_a_dictionary_with_a_header_a_title_or_quotes(tmp_path):
    def entries(text):
        (tmp_path / "words").write_text(text)
        return load_dictionary(tmp_path / "words")

    assert entries("word\ttags\nad hoc\tJJ RB\n") == {"ad hoc": ["JJ", "RB"]}
    with pytest.raises(BadInputError, match="line 1: expected a tab"):
        entries("My words\na\tDT\nb\tNN\n")
    assert entries('"word"\t"tag"\n"a"\t"DT"\n') == entries("tag\tword\nDT\ta\n") == {"a": ["DT"]}
    with pytest.raises(BadInputError, match=r"line 1: .* no quoting"):
        entries('"a" "DT"\n')
    with pytest.raises(BadInputError, match="line 2: the third column holds numbers"):
        entries("word\ttag\tcount\na\tDT\t12\n")
