"""Training the default and the textbook model."""

from collections import Counter

import numpy as np
import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord

from genomes import random_dna
from hmmapps import BadInputError
from hmmapps.genome.cpg.app import adapter
from hmmapps.genome.cpg.model.steps import observations, repeats
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.records import Record
from islands import BACKGROUND, FIRST_HALF, ISLAND, SECOND_HALF, draw_dna, find_intervals


def test_repeat_kmers_are_those_that_recur_far_apart(monkeypatch):
    monkeypatch.setattr(repeats, "LOCUS_BASES", 500)
    rng = np.random.default_rng(0)
    element = draw_dna(rng, 60, 0.7)
    copies = [element, reverse_complement(element), element[:30] + "N" + element[31:], element * 3]
    text = "".join(copy + random_dna(rng, 600) for copy in copies)

    def kmers_at(place):
        kmers = [text[at : at + 16] for at in range(max(place - 14, 0), place + 1)]
        return [min(w, reverse_complement(w)) for w in kmers if len(w) == 16 and "N" not in w]

    cpgs = [at for at in range(len(text)) if text.startswith("CG", at)]
    copies = Counter(kmer for kmer, _ in {(w, at // 500) for at in cpgs for w in kmers_at(at)})
    expected = [sum(copies[kmer] >= 3 for kmer in kmers_at(at)) for at in cpgs]
    batch = Batch([Record("a", text.encode())])
    at = observations.find_cpgs(batch)
    assert repeats.learn_repeats([(batch, at)]).count_matches(batch, at).tolist() == expected
    assert {0, 15} < set(expected)


def test_a_cpg_rich_repeat_is_not_called_after_training():
    rng = np.random.default_rng(0)
    element, text, known = draw_dna(rng, 400, 0.65), "", []
    for _ in range(12):
        text += random_dna(rng, 20_000).replace("CG", "CA", 600) + element + BACKGROUND
        known.append((len(text), len(text) + 800))
        text += draw_dna(rng, 800, 0.65)
    model = adapter.train(Seq(text), labels={"sequence1": known})
    assert len(find_intervals(BACKGROUND + element + BACKGROUND)) == 1
    assert find_intervals(BACKGROUND + element + BACKGROUND, model=model) == []
    assert len(find_intervals(BACKGROUND + draw_dna(rng, 400, 0.65) + BACKGROUND, model=model)) == 1


def test_the_textbook_model_has_the_published_table_and_calls_too_much():
    transitions = adapter.load("textbook").hmm.transitions
    assert transitions[[1, 5], [2, 6]] == pytest.approx([0.274, 0.078], abs=0.001)  # C then G
    scores = adapter.evaluate("sample-dna", labels="sample-dna-islands", model="textbook")
    assert scores["island"]["recall"] > 0.9 > 0.7 > scores["island"]["precision"]


def test_the_textbook_model_is_trained_by_counting(tmp_path):
    records = [SeqRecord(Seq("A" * 1000 + "CG" * 50 + "NT"), id="a"), SeqRecord(Seq("AA"), id="b")]
    adapter.train(records, labels={"a": [(1000, 1100)]}, textbook=True, output=tmp_path / "m.hmmz")
    counts = np.ones((8, 8))
    counts[[4, 4, 1, 2], [4, 1, 2, 1]] += [1000, 1, 50, 49]
    expected = counts / counts.sum(axis=1, keepdims=True)
    assert adapter.load(tmp_path / "m.hmmz").hmm.transitions == pytest.approx(expected)
    with pytest.raises(BadInputError, match="add --labels"):
        adapter.train(records, textbook=True)


@pytest.mark.parametrize("labels", ["sample-dna-islands", None])
def test_a_model_trained_on_one_half_finds_the_islands_of_the_other(labels, tmp_path):
    model = tmp_path / "model.hmmz"
    adapter.train("sample-dna", labels=labels, region=FIRST_HALF, output=model)
    scores = adapter.evaluate(
        "sample-dna", labels="sample-dna-islands", region=SECOND_HALF, model=model
    )
    assert min(scores["base"]["f1"], scores["island"]["f1"]) > 0.7


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"X": [(0, 9)]}, "such as 'X', match none of the DNA's, such as 'sequence1'"),
        ({"sequence1": [(0, 9000)]}, "has 2,502 bases"),
        ({"sequence1": [(9, 0)]}, "negative"),
        ({"sequence1": [(0, 300)]}, "no known island"),
        ({"sequence1": [(0, 2502)]}, "needs background"),
    ],
)
def test_unusable_labels(labels, message):
    with pytest.raises(BadInputError, match=message):
        adapter.train(Seq(BACKGROUND + ISLAND), labels=labels)


def test_too_little_dna_to_train_on():
    with pytest.raises(BadInputError, match="known bases"):
        adapter.train(Seq("N" * 5000 + "ACGT"))
    with pytest.raises(BadInputError, match="CpGs, and got 0"):
        adapter.train(Seq(BACKGROUND))
