"""Eukaryotes with no option: the choice of a model, and the evidence of repeats, gaps and hints."""

import io
import re
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement
from Bio.SeqRecord import SeqRecord

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes import adapter, plot
from hmmapps.genome.genes.data import batches
from hmmapps.genome.genes.formats.matching import attach_reference
from hmmapps.genome.genes.model.spliced import shipped
from hmmapps.genome.genes.model.spliced.selection import choice, self_training
from shell import hmm
from spliced_genomes import mirror_exons, plant_genes


@cache
def read(name):
    [record] = read_records(Source(name))
    return record.letters.decode()


def label(*dnas, **options):
    records = [SeqRecord(Seq(dna), id=f"c{k}") for k, dna in enumerate(dnas)]
    return adapter.label(records, **options)[0]


def structures(genes):
    return [(gene.parts, gene.strand) for gene in genes]


def introns(genes):
    return {(a[1], b[0], gene.strand) for gene in genes for a, b in pairwise(gene.parts)}


@pytest.fixture(scope="module")
def human():
    return label(read("sample-dna"))


@pytest.fixture(scope="module")
def locus(human):
    """The surest gene of many exons, cut out with its flanks: the DNA, and its gene there."""
    gene = max(human.genes, key=lambda gene: sum(np.array(gene.exon_confidences) > 0.9))
    dna = read("sample-dna")[gene.start - 5000 : gene.end + 5000]
    return dna, max(label(dna, model="human").genes, key=lambda gene: len(gene.parts))


def test_human_dna_gets_the_human_model_and_mostly_known_exons(human):
    assert "human model" in human.model_source
    assert len(human.islands["c0"]) > 20
    scores = adapter.evaluate("sample-dna", labels="sample-dna-genes")
    assert scores["exon"]["precision"] > 0.8
    assert scores["exon"]["recall"] > 0.65
    assert scores["exon_calibration"]["expected_error"] < 0.1


def test_the_shipped_models_are_small_and_each_is_likeliest_for_its_own_composition():
    assert sum(shipped.locate_species(name).stat().st_size for name in shipped.SPECIES) < 12e6
    library, rng = shipped.load_all_species(), np.random.default_rng(0)
    for name, model in library.items():
        chain, context, bases = model.composition.cumsum(axis=1), 0, []
        for draw in rng.random(60_000):
            bases.append(int(chain[context].searchsorted(draw * chain[context, -1])))
            context = (4 * context + bases[-1]) % 64
        dna = np.frombuffer(b"ACGT", np.uint8)[bases].tobytes()
        assert choice.choose_model([Record("c", dna)], None, library).model is model, name


def test_the_second_pass_is_the_same_on_both_strands():
    dna = read("sample-dna")[300_000:700_000]
    forward, reverse = label(dna).genes, label(reverse_complement(dna)).genes[::-1]
    assert structures(forward) == [(mirror_exons(g.parts, len(dna)), -g.strand) for g in reverse]
    assert [g.confidence for g in forward] == pytest.approx(
        [g.confidence for g in reverse], abs=1e-3
    )


def test_a_bacterial_contig_among_human_ones_goes_to_its_own_finder():
    dnas = read("sample-dna")[:200_000], read("sample-genome"), read("sample-dna")[400_000:700_000]
    found = label(*dnas)
    assert found.codes == {"c0": 1, "c1": 11, "c2": 1}
    assert plot.keep_drawn_record(found, None).genome.records[0].name != "c1"
    for (_, genes), dna in zip(found.by_record(), dnas, strict=True):
        assert structures(genes) == structures(label(dna).genes)
    assert [gene.sequence for gene in found.genes] == sorted(gene.sequence for gene in found.genes)
    assert not any(gene.is_spliced for gene in label(*dnas, force=True).genes)


def test_a_hosts_record_gets_its_own_model_among_those_of_another_species():
    host, fly = read("sample-dna")[300_000:500_000], shipped.load_species("fly")
    records = [
        Record("host", host.encode()),
        Record("own", plant_real_proteins().dna[:90_000].encode()),
    ]
    chosen = choice.Choice(fly, "", shipped.load_all_species())
    groups = {members[0].name: own.model for own, members in choice.divide_records(records, chosen)}
    assert groups["host"] is shipped.load_species("human")
    assert groups["own"] is fly


def test_hints_that_are_shifted_are_refused(human):
    shifted = {"c0": [(start + 1, end, strand, 9) for start, end, strand in introns(human.genes)]}
    with pytest.raises(BadInputError, match="shifted by one"):
        label(read("sample-dna"), hints=shifted)


def test_prodigals_style_leaves_out_a_metagenomes_eukaryotes(tmp_path):
    dna = tmp_path / "in.fa"
    dna.write_text(f">b\n{read('sample-genome')}\n>h\n{read('sample-dna')[500_000:600_000]}\n")
    status, out, err = hmm("genes", "label", dna, "--style", "prodigal")
    assert (status, out.count("\nh\t"), out.count("\nb\t") > 200) == (0, 0, True)
    assert "eukaryotic records are left out" in err


@pytest.mark.parametrize("extension", ["faa", "fna"])
def test_prodigals_fasta_pairs_each_header_with_its_own_gene_after_a_eukaryote(tmp_path, extension):
    dna, microbe = tmp_path / "in.fa", read("sample-genome")
    dna.write_text(f">h\n{read('sample-dna')[500_000:600_000]}\n>b\n{microbe}\n")
    status, out, _ = hmm("genes", "label", dna, "--style", "prodigal", "--format", extension)
    entries = list(SeqIO.parse(io.StringIO(out), "fasta"))
    assert (status, len(entries) > 200) == (0, True)
    for entry in entries:
        name, first, last, strand, _ = entry.description.split(" # ")
        gene = Seq(str(microbe)[int(first) - 1 : int(last)])
        gene = gene if strand == "1" else gene.reverse_complement()
        expected = gene.translate(11) if extension == "faa" else gene
        assert (name[:2], entry.seq[1:]) == ("b_", expected[1:])  # Any start codon gives M.


@pytest.mark.parametrize(
    ("dna", "model", "better"),
    [
        ("sample-dna", "fly", "the human model"),
        ("sample-genome", "yeast", "the finder for bacteria"),
        ("sample-dna", "human", None),
    ],
)
def test_a_given_model_is_used_and_a_better_one_is_named(dna, model, better):
    status, out, err = hmm("genes", "label", dna, "-m", model)
    assert (status, "\tmRNA\t" in out) == (0, True)
    assert better in err if better else "warning" not in err
    assert "warning" not in hmm("genes", "label", dna, "-m", model, "--force").err


def test_the_first_batch_chooses_for_a_whole_genome(monkeypatch):
    calls, choose = [], choice.choose_model
    monkeypatch.setattr(choice, "choose_model", lambda *given: calls.append(1) or choose(*given))
    dnas = [read("sample-dna")[at : at + 150_000] for at in range(300_000, 750_000, 150_000)]
    whole = label(*dnas)
    monkeypatch.setattr(batches, "BATCH_BASES", 100_000)
    assert structures(label(*dnas).genes) == structures(whole.genes)
    assert len(calls) == 2


def test_lower_case_weighs_against_an_exon_but_keeps_the_bases(human):
    dna = read("sample-dna")
    weak = [
        (part, confidence)
        for gene in human.genes
        for part, confidence in zip(gene.parts, gene.exon_confidences, strict=True)
        if confidence < 0.7
    ]
    masked = list(dna)
    for (start, end), _ in weak:
        masked[start - 200 : end + 200] = dna[start - 200 : end + 200].lower()
    kept = {part for gene in label("".join(masked)).genes for part in gene.parts}
    assert sum(part in kept for part, _ in weak) < 0.7 * len(weak)
    assert structures(label(dna.lower()).genes) == structures(human.genes)


def test_short_masked_runs_destroy_no_gene(locus):
    dna, gene = locus
    masked = re.sub("(.{200})(.{20})", lambda match: match[1] + match[2].lower(), dna)
    found = max(label(masked, model="human", mask=True).genes, key=lambda each: len(each.parts))
    assert len(set(found.parts) & set(gene.parts)) >= 0.9 * len(gene.parts)


@pytest.mark.parametrize("size", [10, 100, 50_000])
def test_no_intron_crosses_an_assembly_gap(locus, size):
    dna, gene = locus
    begin, end, _ = max(introns([gene]), key=lambda intron: intron[1] - intron[0])
    at = (begin + end) // 2
    found = label(dna[:at] + "N" * size + dna[at:], model="human").genes
    assert not any(each.start < at < each.end for each in found)
    assert any(each.end <= at for each in found)
    assert any(each.start >= at for each in found)


def test_introns_do_cross_hard_masked_repeats(locus):
    dna, gene = locus
    letters, long = list(dna), [(a, b) for a, b, _ in sorted(introns([gene])) if b - a > 400]
    spans = [(a + 150, a + 170 + k) for k, (a, _) in enumerate(long)]
    spans += [(at, at + 30 + at // 200) for at in range(0, 2400, 200)]
    for begin, end in spans:
        letters[begin:end] = "N" * (end - begin)
    found = introns(label("".join(letters), model="human").genes)
    assert sum((a, b, gene.strand) in found for a, b in long) >= 0.8 * len(long) > 0


@pytest.mark.parametrize("has_strands", [True, False])
def test_hints_bring_in_introns_that_were_missed(human, has_strands):
    [(_, reference)] = attach_reference(
        adapter.read(Source("sample-dna")), Source("sample-dna-genes")
    )
    known = introns(reference)
    hints = {"c0": [(start, end, strand * has_strands, 30) for start, end, strand in known]}
    before, after = introns(human.genes), introns(label(read("sample-dna"), hints=hints).genes)
    assert len(known - after) < 0.8 * len(known - before)
    assert len(after - known) < len(before - known)


def test_a_model_without_networks_still_takes_hints():
    bare = shipped.load_species("human")
    bare = replace(bare, rescorer=type(bare.rescorer)())
    dna = read("sample-dna")[300_000:500_000]
    wanted = introns(label(dna).genes) - introns(label(dna, model=bare).genes)
    hints = {"c0": [(*intron, 5) for intron in wanted]}
    assert len(wanted & introns(label(dna, model=bare, hints=hints).genes)) > len(wanted) / 2


def recode_as_ciliate(planted):
    """Make every stop TGA, and write most glutamines as TAA or TAG."""
    dna, rng = np.array(list(planted.dna)), np.random.default_rng(0)
    for exons, strand in planted.genes:
        places = np.concatenate([np.arange(*exon) for exon in exons])
        coding = "".join(dna[places])
        codons = re.findall("...", coding if strand > 0 else reverse_complement(coding))
        body = ["T" + c[1:] if c in ("CAA", "CAG") and rng.random() < 0.8 else c for c in codons]
        coding = "".join(body[:-1]) + "TGA"
        dna[places] = list(coding if strand > 0 else reverse_complement(coding))
    return "".join(dna)


@cache
def plant_real_proteins():
    proteins = [gene.nucleotides for gene in label(read("sample-genome")).genes]
    bodies = [each[3:-3] for each in proteins if 450 < len(each) < 2400 and "N" not in each]
    return plant_genes(len(bodies), bodies=bodies)


@pytest.mark.parametrize("code", [1, 6])
def test_an_unknown_species_is_self_trained_on_and_its_code_is_found(code):
    planted = plant_real_proteins()
    dna = planted.dna if code == 1 else recode_as_ciliate(planted)
    chosen = choice.choose_model([Record("c", dna.encode())], None, shipped.load_all_species())
    assert ("self-trained" in chosen.description, chosen.model.code) == (True, code)
    found = structures(label(dna, model=chosen.model, force=True).genes)
    assert len(set(found) & set(planted.genes)) > 0.7 * len(planted.genes)


@pytest.mark.parametrize("code", [1, 6])
def test_few_genes_near_a_species_are_self_trained_on_only_under_another_code(code, monkeypatch):
    def start_training(*_):
        raise InterruptedError

    monkeypatch.setattr(choice, "_is_near", lambda *_: True)
    monkeypatch.setattr(self_training, "_make_first_model", start_training)
    planted = plant_real_proteins()
    dna = (planted.dna if code == 1 else recode_as_ciliate(planted))[:150_000]
    with nullcontext() if code == 1 else pytest.raises(InterruptedError):
        chosen = choice.choose_model([Record("c", dna.encode())], None, shipped.load_all_species())
        assert "the best fit that was found" in chosen.description


def test_too_little_dna_is_no_training_set():
    records = [Record("c", plant_genes(8).dna.encode())]
    with pytest.raises(BadInputError, match="too few genes"):
        choice.train_unlabelled(records, None, shipped.load_all_species())
