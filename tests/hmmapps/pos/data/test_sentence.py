import pytest

from hmmapps import BadInputError
from hmmapps.pos.data.sentence import sentences_from_python

PAIRS = [
    [("#", "#"), ('"', "``"), ("New York", "NNP"), ("1/2", "CD")],
    [("bark", None), (".", ".")],
]


def test_python_objects():
    def pairs(data):
        return [sentence.pairs for sentence in sentences_from_python(data)]

    assert pairs(iter(PAIRS)) == PAIRS
    assert pairs(PAIRS[0]) == PAIRS[:1]
    assert pairs([[], ["a", "b"]]) == [[], [("a", None), ("b", None)]]
    with pytest.raises(BadInputError, match="not 3"):
        pairs(["a", 3])
