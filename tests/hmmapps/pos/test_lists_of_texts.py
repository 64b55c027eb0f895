"""A list of strings is the tokens of one sentence, unless they are plainly texts."""

import pytest

from hmmapps import BadInputError
from hmmapps.pos import NltkTagger, adapter, ner


@pytest.fixture(scope="module")
def model():
    return ner.adapter.train([[("Ann", "B-PER"), ("left", "O")]] * 5, method="trigram")


@pytest.mark.parametrize(
    "texts",
    [
        ["The dog barks.", "A cat sleeps."],
        ("The dog barks.", "Yes"),
        ["the dog barks"],
        ["good film", "", "bad plot"],
        ["今天下雨。", "我们不去。"],
    ],
)
def test_texts_are_refused_with_a_way_on(model, texts):
    for call in (
        adapter.label,
        lambda given: ner.adapter.label(given, model=model),
        NltkTagger(model).tag,
        NltkTagger(model, cutoff=0.5).tag,
        NltkTagger(model).tag_sents,
    ):
        with pytest.raises(BadInputError, match="split_text"):
            call(texts)
    assert adapter.label([list(texts)])[0].words == list(texts)
    assert len(NltkTagger(model).tag_sents([texts])[0]) == len(texts)


@pytest.mark.parametrize(
    "tokens",
    [
        ["The", "dog", "barks", "."],
        ["New York"],
        ["New York City", "sleeps"],
        ["Acme Inc.", "fell", "again"],
        ["Học sinh", "đi học", "."],
    ],
)
def test_tokens_may_hold_spaces(model, tokens):
    assert adapter.label(tokens)[0].words == tokens
    assert [word for word, _ in NltkTagger(model).tag(tokens)] == tokens
