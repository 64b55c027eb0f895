"""The command that fits the shipped models, on two made-up species."""

from itertools import pairwise

import numpy as np
import pytest
from Bio.Seq import Seq

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.model.network import Network
from hmmapps.genome.genes.model.spliced.model import Rescorer
from hmmapps.genome.genes.species import corpus, networks, rebuild
from spliced_genomes import plant_genes


def make_stretch(seed):
    dna, genes = plant_genes(12, seed)
    hints = [(a[1], b[0], strand, 9) for exons, strand in genes for a, b in pairwise(exons)]
    record = Record(str(seed), dna.encode(), introns=np.array(sorted(hints)))
    return corpus.Stretch(record, [ReferenceGene(0, *gene) for gene in genes], seed % 4)


def test_the_fitted_models_find_new_genes(tmp_path, monkeypatch):
    monkeypatch.setattr(rebuild.shipped, "SPECIES", ("worm", "fly"))
    stretches = {"fly": range(4), "worm": range(4, 8)}
    monkeypatch.setattr(
        rebuild, "load_stretches", lambda name: [*map(make_stretch, stretches[name])]
    )
    rebuild.main([str(tmp_path)])
    test = plant_genes(20, seed=99)
    for name in stretches:
        [found] = adapter.label(Seq(test.dna), model=tmp_path / f"{name}.hmmz", force=True)
        assert len({(gene.parts, gene.strand) for gene in found.genes} & set(test.genes)) >= 16


def test_a_draft_keeps_every_coding_base_that_is_not_in_a_gap():
    whole = make_stretch(0)
    draft = corpus.fragment(whole)

    def list_coding(stretch):
        return {at for gene in stretch.reference for exon in gene.exons for at in range(*exon)}

    lost = {at for at, letter in enumerate(draft.record.letters) if letter == ord("N")}
    assert lost & list_coding(whole)
    assert list_coding(draft) == list_coding(whole) - lost


def test_averaged_networks_give_the_mean_of_their_outputs():
    rng, shapes = np.random.default_rng(0), [(5, 8), (4, 6), (1, 5)]
    members = [Network(tuple(rng.normal(size=shape) for shape in shapes)) for _ in range(3)]
    mean = networks.average_corrections([Rescorer(member) for member in members]).correction
    features = rng.normal(size=(7, 30))
    expected = np.mean([member.evaluate(features) for member in members], axis=0)
    assert mean.evaluate(features) == pytest.approx(expected)
