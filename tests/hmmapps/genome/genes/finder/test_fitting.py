"""Fitting the prior, and the pieces and recodings that it is fitted and validated on."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate
from hypothesis import given, settings
from hypothesis import strategies as st

from genomes import plant_genes, random_dna
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.finder import domains, networks, rebuild
from hmmapps.genome.genes.finder.corpus import (
    Specimen,
    cut_pieces,
    draw_spans,
    mix,
    recode,
    split_by_genus,
)
from hmmapps.genome.genes.finder.descent import Batch, backpropagate, fit_network
from hmmapps.genome.genes.model.microbial.finder import find_genes
from hmmapps.genome.genes.model.microbial.pooling.pools import assign_records
from hmmapps.genome.genes.model.microbial.storage import unpack_prior
from hmmapps.genome.genes.model.network import Network
from hmmcore import read_archive


def plant(seed, n_genes=12):
    dna, genes = plant_genes(n_genes, seed=seed)
    rows = np.array([(0, *gene) for gene in genes])
    return Specimen(f"s{seed}", [Record("r", dna.encode())], rows, genus=f"g{seed}")


def list_proteins(specimen):
    for record, start, end, strand in specimen.genes.tolist():
        dna = specimen.records[record].letters[start:end].decode()
        yield translate(dna if strand > 0 else reverse_complement(dna), specimen.code)


PLANTED = plant(0)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(60, 2000), st.integers(0, 99))
def test_mixed_pieces_hold_what_is_left_of_each_gene(length, seed):
    rng = np.random.default_rng(seed)
    spans = draw_spans(PLANTED, length, 2 * length, 10**6, rng)
    halves = [cut_pieces(PLANTED, half) for half in np.array_split(spans, 2)]
    expected = []
    for (_, start, end, strand), protein in zip(PLANTED.genes, list_proteins(PLANTED), strict=True):
        for _, left, right in spans:
            codons = zip(range(start, end, 3), protein[::strand], strict=True)
            expected.append("".join(a for at, a in codons if left <= at <= right - 3)[::strand])
    assert sorted(list_proteins(mix(halves, rng))) == sorted(p for p in expected if len(p) >= 20)


@pytest.mark.parametrize("code", [4, 15, 25])
def test_recoding_keeps_the_proteins(code):
    recoded = recode(PLANTED, code, 0.5, np.random.default_rng(0))
    assert list(list_proteins(recoded)) == list(list_proteins(PLANTED))
    assert any("*" in protein[:-1] for protein in list_proteins(recoded._replace(code=11)))


def test_each_genus_is_in_one_fold():
    corpus = [PLANTED._replace(genus=genus, is_archaeon=genus < "d") for genus in "abcdeefg"]
    folds = split_by_genus(corpus, 3)
    assert sorted(genus for fold in folds for genus in fold) == list("abcdefg")
    assert [len(fold & set("abc")) for fold in folds] == [1, 1, 1]


def test_backpropagation_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    network = Network(tuple(rng.normal(size=shape) for shape in [(5, 4), (3, 6), (1, 4)]))
    features, slopes = rng.normal(size=(3, 20)), rng.normal(size=20)
    gradients = backpropagate(network, network.compute_activations(features), slopes)
    before = network.evaluate(features) @ slopes
    for layer, gradient in zip(network.layers, gradients, strict=True):
        for cell in np.ndindex(layer.shape):
            layer[cell] += 1e-7
            change = (network.evaluate(features) @ slopes - before) / 1e-7
            layer[cell] -= 1e-7
            assert change == pytest.approx(gradient[cell], abs=1e-4)


def test_a_network_learns_a_curve_of_unscaled_inputs():
    features = np.random.default_rng(0).normal(100, 10, (2, 500)).astype(np.float32)
    targets = np.abs(features[0] - features[1]) / 10
    network = fit_network([Batch(features, lambda outputs: targets - outputs)], (16,), 800)
    assert np.std(network.evaluate(features) - targets) < 0.2 * np.std(targets)


def test_rebuilding_writes_a_usable_prior_only_where_told(tmp_path, monkeypatch):
    monkeypatch.setattr(rebuild, "load_corpus", lambda: [plant(seed, 40) for seed in (1, 2)])
    sparse = random_dna(np.random.default_rng(0), 60_000).encode()
    eukaryotes = [domains.Organism("sparse", "real", "sparse", sparse[:40_000])]
    monkeypatch.setattr(rebuild, "load_eukaryotes", lambda: eukaryotes)
    monkeypatch.setattr(domains, "_DRAWS", [((1000, 5000), None, 300)])
    monkeypatch.setattr(domains, "_EPOCHS", 40)
    monkeypatch.setattr(networks, "_LONE_PIECES", [(4_000, 4_000, 8_000)])
    monkeypatch.setattr(rebuild, "PRIOR_FILE", tmp_path / "shipped.hmmz")
    for arguments in [], ["--help"]:
        with pytest.raises(SystemExit):
            rebuild.main(arguments)
    rebuild.main([str(tmp_path / "new.hmmz")])
    [written] = tmp_path.iterdir()
    prior, unseen = unpack_prior(read_archive(written, "typical-genes")), plant(3, 100)
    for letters, expected in (unseen.records[0].letters, False), (sparse[40_000:], True):
        assert assign_records([Record("", letters[:5000])], prior).is_eukaryotic == expected
    calls = find_genes(unseen.records, prior=prior, min_confidence=0.5).calls
    found = {*map(tuple, np.column_stack(calls[:4]).tolist())}
    assert len(found & {*map(tuple, unseen.genes.tolist())}) > 0.85 * max(len(found), 100)
