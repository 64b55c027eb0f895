"""The textbook taggers against enumeration, and what Baum-Welch learns."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import build_corpus
from hmmapps.pos.model.textbook import TextbookHMM, reestimate, train_textbook
from hmmapps.pos.model.textbook.baum_welch import (
    TOKENS_PER_BLOCK,
    expected_counts,
    split_into_blocks,
)
from hmmcore import read_archive, write_archive

ORDERS = pytest.mark.parametrize("order", [1, 2])


def make_corpus(*texts):
    split = ([token.partition("/") for token in text.split()] for text in texts)
    return build_corpus(Sentence([t[0] for t in s], [t[2] or None for t in s]) for s in split)


def tag(model, text, pinned=None):
    words = text.split()
    lattice = model.lattice(words, np.array([len(words)]), pinned and np.array(pinned))
    return " ".join(model.tags[state] for state in lattice.viterbi().states)


def joint_probability(model, symbols, tags):
    """P(symbols, tags), straight from the tables."""
    boundary, emissions = len(model.tags), np.zeros((len(model.symbols), len(model.tags)))
    emissions[model.emissions.rows, model.emissions.columns] = model.emissions.values
    transitions, path = (
        np.exp(model.chain.table)[model.chain.rows],
        [boundary, boundary, *tags, boundary],
    )
    return transitions[path[:-2], path[1:-1], path[2:]].prod() * emissions[symbols, tags].prod()


TOY = make_corpus("a/X b/Y", "b/X", "a/X b c/Y", "b/Y a/X a/Y")


@ORDERS
@pytest.mark.parametrize("with_raw", [False, True])
def test_the_probabilities_of_all_sentences_sum_to_one(order, with_raw):
    model = train_textbook(TOY, order)
    if with_raw:
        model = reestimate(None, make_corpus("a b", "c"), {"a": "X", "b": "XY"}, order=order).model
    transitions, mass = np.exp(model.chain.table)[model.chain.rows], 0.0
    for length in 1, 2, 3:
        texts = np.array(list(product(range(len(model.symbols)), repeat=length)))
        lattice = model.lattice_from_symbols(texts.ravel(), np.full(len(texts), length), None)
        mass += np.exp(lattice.posterior().log_totals).sum()
    longer = [[2, 2, *tags] for tags in product(range(2), repeat=4)]
    assert mass + sum(transitions[p[:-2], p[1:-1], p[2:]].prod() for p in longer) == pytest.approx(
        1
    )


@ORDERS
@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.sampled_from(["a", "b", "c", "Zed", "4"]), min_size=1, max_size=4))
def test_totals_are_likelihoods_and_expected_counts_are_exact(order, words):
    model, lengths = train_textbook(TOY, order), np.array([len(words)])
    symbols = model.symbols.encode(words, lengths)
    paths = {
        p: joint_probability(model, symbols, list(p)) for p in product(range(2), repeat=len(words))
    }
    total = sum(paths.values())
    assert model.lattice(words, lengths).posterior().log_totals[0] == pytest.approx(np.log(total))

    expected = np.zeros((len(model.symbols), 2))
    for path, probability in paths.items():
        np.add.at(expected, (symbols, list(path)), probability / total)
    emitted, transition_counts = expected_counts(model, symbols, lengths)
    assert emitted.values == pytest.approx(expected[emitted.rows, emitted.columns], abs=2e-3)
    if order == 1:
        ends = transition_counts.values[transition_counts.columns == 2].sum()
        assert (ends, transition_counts.values.sum()) == pytest.approx(
            (1, len(words) + 1), abs=0.01
        )


def test_only_the_trigram_model_sees_two_tags_back():
    text = make_corpus(*["a/A m/M x/P", "b/B m/M x/Q"] * 20)
    first, second = (
        [tag(train_textbook(text, n), s)[-1] for s in ("a m x", "b m x")] for n in (1, 2)
    )
    assert first[0] == first[1]
    assert second == ["P", "Q"]


@ORDERS
def test_bio_constraints_forbid_transitions_but_any_tag_can_be_pinned(order):
    legal = np.ones((4, 4), bool)
    legal[2:, 1] = False
    text = make_corpus(*["in/O New/B York/I"] * 200)
    model = train_textbook(text, order, BioConstraints(legal, np.array([0, 0, 1]), 2))
    transitions = np.exp(model.chain.table)[model.chain.rows]
    assert not transitions[:, 2:, 1].any()
    assert transitions.sum(axis=2) == pytest.approx(1)
    assert tag(model, "York") != "I"
    assert tag(model, "in in", [-1, 1]) == "B I"


def test_a_saved_model_is_the_same_and_a_damaged_one_is_refused(tmp_path):
    model = train_textbook(TOY, 2)
    write_archive(tmp_path / "m", "test", model.pack())
    content = read_archive(tmp_path / "m", "test")
    loaded = TextbookHMM.unpack(content)
    assert joint_probability(loaded, [0, 1], [0, 1]) == joint_probability(model, [0, 1], [0, 1]) > 0
    assert loaded.knows(["a", "z"]).tolist() == [True, False]
    steps, columns, values = content["emissions"]
    for damaged in [steps, columns + 1, values], [steps, columns, values * 2]:
        with pytest.raises(ValueError, match=r"damaged|probabilities"):
            TextbookHMM.unpack(content | {"emissions": damaged})


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 3 * TOKENS_PER_BLOCK) | st.just(TOKENS_PER_BLOCK), min_size=1))
def test_blocks_cover_the_text_and_cut_only_long_sentences(lengths):
    found = list(split_into_blocks(np.array(lengths)))
    assert all(sizes.min() > 0 and t.stop - t.start == sizes.sum() for t, sizes in found)
    cuts, ends = np.concatenate([sizes for _, sizes in found]).cumsum(), np.cumsum(lengths)
    assert set(ends) <= set(cuts)
    assert all(lengths[ends.searchsorted(cut)] > TOKENS_PER_BLOCK for cut in set(cuts) - set(ends))


NUMBERS = [f"{n}{n}" for n in range(40)]
# A word's tag shows after "the" or "we", but not after "so", where each is met once.
SEED = make_corpus(
    *["the/D 1/N", "we/P 2/V"] * 10, *(f"so/R {w}/{'NV'[n % 2]}" for n, w in enumerate(NUMBERS))
)


@pytest.mark.parametrize("student", [None, lambda text, _: train_textbook(text, 1)])
def test_raw_text_teaches_unknown_words(student):
    raw = make_corpus(
        *[f"{['the', 'we'][n % 2]} {w}" for n, w in enumerate([*NUMBERS, "7", "8"])] * 9
    )
    result = reestimate(SEED, raw, student=student)
    assert result.after > result.before
    assert "helps" in result.summary
    assert [tag(result.model, f"so {word}") for word in "78"] == ["R N", "R V"]


def test_misleading_raw_text_is_left_out():
    raw = make_corpus(*[f"{['we', 'the'][n % 2]} {w}" for n, w in enumerate(NUMBERS)] * 9)
    result = reestimate(SEED, raw)
    assert result.after <= result.before
    assert "left out" in result.summary
    assert np.array_equal(result.model.emissions.values, train_textbook(SEED, 2).emissions.values)


@ORDERS
def test_a_rare_tag_in_the_dictionary_does_not_take_over(order):
    dictionary = {"a": ["D", "SYM"], "the": ["D"], "dog": ["N"], "runs": ["V", "N"], "is": ["V"]}
    raw = make_corpus(*["a dog runs"] * 30, *["the dog is"] * 10)
    result = reestimate(None, raw, dictionary, order=order)
    assert tag(result.model, "a dog runs") == "D N V"
    assert result.before is None
    assert not result.model.knows(["dog"]).any()


def test_a_variant_of_a_tag_does_not_replace_it():
    dictionary = {"the": ["D", "D-HEAD"], "a": ["D", "D-HEAD"], "an": ["D"], "dog": ["N"]}
    model = reestimate(None, make_corpus(*["the dog", "a dog"] * 9), dictionary).model
    assert tag(model, "the dog") == "D N"


def test_spans_are_checked_by_f1():
    legal = np.ones((4, 4), bool)
    legal[2:, 1] = False
    text = make_corpus(*["in/O New/B-LOC York/I-LOC"] * 10)
    result = reestimate(
        text, make_corpus("in York"), constraints=BioConstraints(legal, np.array([0, 0, 1]), 2)
    )
    assert "F1 on 10 held-out spans is 100.00% without" in result.summary
