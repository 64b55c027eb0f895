"""Genes with introns: the search, its files, its training and its refusals."""

import json
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement, translate
from Bio.SeqRecord import SeqRecord
from matplotlib.figure import Figure

from hmmapps import BadInputError
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.model.spliced import windows
from hmmapps.genome.genes.model.spliced.contigs import MARGIN
from hmmapps.genome.genes.model.spliced.exons.candidates import find_exon_candidates
from hmmapps.genome.genes.model.spliced.model import Rescorer
from hmmapps.genome.genes.model.strands import BothStrands
from hmmcore import write_archive
from shell import hmm, refusal
from spliced_genomes import mirror_exons, plant_genes, random_filler

TRAIN, TEST = plant_genes(60), plant_genes(40, seed=1)
STOPS = "TAA", "TAG", "TGA"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    labels = tmp_path_factory.mktemp("labels") / "known.gff"
    labels.write_text(TRAIN.gff())
    return adapter.train(SeqRecord(Seq(TRAIN.dna), id="c"), labels=labels)


@pytest.fixture(scope="module")
def permissive(model):
    """It takes any consensus for a site, and rewards every exon."""
    weights = np.zeros_like(model.weights)
    weights[[2, 3, 4, 5]] = 1
    # This reward outweighs the doubt about each of so many exons.
    weights[8] = 3
    signals = np.full_like(model.signals, 4 / 160)
    return replace(model, signals=signals, weights=weights, rescorer=Rescorer())


def fasta(path, *dnas):
    Path(path).write_text("".join(f">c{k or ''}\n{dna}\n" for k, dna in enumerate(dnas)))
    return path


def genes(model, *dnas, **options):
    records = [SeqRecord(Seq(dna), id=f"c{k}") for k, dna in enumerate(dnas)]
    return adapter.label(records, model=model, **options)[0].genes


def structures(found):
    return [(gene.parts, gene.strand) for gene in found]


def contigs():
    return [TEST.dna[at : at + 2500] for at in range(0, len(TEST.dna), 2500)]


def test_planted_genes_are_found(model):
    found = structures(genes(model, TEST.dna))
    assert len(set(found) & set(TEST.genes)) >= 37
    assert len(found) <= 41


def test_both_strands_give_the_same_genes(model):
    for dna in [TEST.dna, *contigs()]:
        forward, reverse = genes(model, dna), genes(model, reverse_complement(dna))[::-1]
        assert structures(forward) == [
            (mirror_exons(g.parts, len(dna)), -g.strand) for g in reverse
        ]
        for one, other in zip(forward, reverse, strict=True):
            assert one.protein == other.protein
            assert one.exon_confidences == pytest.approx(other.exon_confidences[::-1], abs=1e-5)
            assert one.confidence == pytest.approx(other.confidence, abs=1e-5)


def test_windows_and_neighbouring_records_change_nothing(model, monkeypatch):
    whole, alone = genes(model, TEST.dna), [g for dna in contigs() for g in genes(model, dna)]
    assert structures(genes(model, "", *contigs(), "NNNNNNNN")) == structures(alone)
    monkeypatch.setattr(windows, "CORE", 4000)
    monkeypatch.setattr(windows, "CONTEXT", 3000)
    assert structures(genes(model, TEST.dna)) == structures(whole)


@pytest.mark.parametrize("strand", [1, -1])
def test_a_record_may_end_in_an_exon_or_in_an_intron(model, strand):
    exons, _ = next(g for g in TEST.genes if len(g[0]) == 4 and g[1] == strand)
    [whole] = [gene for gene in genes(model, TEST.dna) if gene.parts == exons]
    for left, right in product(
        [exons[0][1] - 40, exons[1][0] - 60], [exons[2][1] + 60, exons[3][0] + 41]
    ):
        [gene] = genes(model, TEST.dna[left:right])
        inside = [(max(a, left) - left, min(b, right) - left) for a, b in exons]
        assert gene.parts == tuple((a, b) for a, b in inside if a < b)
        assert gene.lacks_start
        assert gene.lacks_stop
        assert gene.protein in whole.protein


@pytest.mark.parametrize("seed", range(5))
def test_candidates_equal_enumeration(permissive, seed):
    dna = random_filler(np.random.default_rng(seed), 200, 201)
    expected = set()
    for begin, end, phase in product(range(200), range(201), range(3)):
        first = begin + -phase % 3
        codons = [dna[at : at + 3] for at in range(first, end - 2, 3)]
        has_5_prime_site = (
            begin == 0 or dna[begin - 2 : begin] == "AG" or (phase, codons[:1]) == (0, ["ATG"])
        )
        is_last = codons and codons[-1] in STOPS and (end - first) % 3 == 0
        has_3_prime_site = is_last or end == 200 or dna[end : end + 2] in ("GT", "GC")
        is_open = not set(codons[:-1] if is_last else codons) & set(STOPS)
        if end - begin >= 3 and has_5_prime_site and has_3_prime_site and is_open:
            expected.add((begin, end, phase))
    exons = find_exon_candidates(permissive, BothStrands([dna.encode()], MARGIN), [])
    exons = exons.select(exons.five_prime.positions < exons.dna.size)
    forward = exons.to_scored(exons.lengths, permissive.transitions)
    assert set(zip(forward.lefts, forward.rights, forward.phases, strict=True)) == expected


@pytest.mark.parametrize("code", [1, 2, 6, 22])
def test_no_gene_has_an_inner_stop_whatever_the_scores(permissive, code):
    rng = np.random.default_rng(0)
    motifs = [*"ACGT" * 12, *"NRY", "TAGT", "TGGT", "TGT", "AGAA", "TAR", "ACTA", "CTTC", "N" * 6]
    dnas = ["".join(rng.choice(motifs, size)) for size in rng.integers(1, 3000, 60)]
    found, split = genes(permissive, *dnas, min_confidence=0, code=code), 0
    for gene in found:
        coding = str(gene.feature.extract(Seq(gene.record.letters)))[gene.phase :]
        protein = translate(coding[: len(coding) // 3 * 3], code)
        assert protein.find("*") == (-1 if gene.lacks_stop else len(protein) - 1)
        assert gene.lacks_start or coding.startswith("ATG")
        assert gene.lacks_stop or len(coding) % 3 == 0
        assert all(b"N" * 5 not in gene.record.letters[a:b] for a, b in gene.parts)
        split += np.count_nonzero(np.cumsum([b - a for a, b in gene.parts])[:-1] % 3)
    assert split > 300


def test_a_repeat_full_of_sites_gives_few_candidates(permissive):
    assert (
        len(find_exon_candidates(permissive, BothStrands([b"CAGGTC" * 5000], MARGIN), []).lengths)
        < 30_000
    )


def test_all_outputs_hold_the_same_genes(model):
    adapter.save(model, "m.hmmz")
    fasta("in.fa", *contigs())
    sides = "--proteins", "p.faa", "--track", "t.bed", "--plot", "map.png"
    rows = [
        row.split("\t")
        for row in hmm("genes", "label", "in.fa", "-m", "m.hmmz", *sides).out.splitlines()
    ]
    dnas, proteins = (SeqIO.to_dict(SeqIO.parse(name, "fasta")) for name in ("in.fa", "p.faa"))
    labels = {name: ["intergenic"] * len(record) for name, record in dnas.items()}
    by_gene = {}
    for name, _, kind, start, end, _, strand, phase, tags in (row for row in rows if len(row) > 1):
        first, last = int(start) - 1, int(end)
        labels[name][first:last] = ["coding" if kind == "CDS" else "intron"] * (last - first)
        if kind == "CDS":
            exon = dnas[name].seq[first:last]
            exons = by_gene.setdefault(tags.split("Parent=")[1].split(".t1")[0], [])
            exons.insert(
                len(exons) * (strand == "+"),
                (exon if strand == "+" else exon.reverse_complement(), int(phase)),
            )
    assert list(by_gene) == list(proteins)
    assert {exons[0][1] for exons in by_gene.values()} == {0, 1, 2}
    for name, exons in by_gene.items():
        for (exon, phase), (_, following) in pairwise(exons):
            assert (len(exon) - phase + following) % 3 == 0
        coding = "".join(str(exon) for exon, _ in exons)[exons[0][1] :]
        assert translate(coding[: len(coding) // 3 * 3]).rstrip("*") == proteins[name].seq
    track = {name: [] for name in dnas}
    for name, start, end, label in map(str.split, Path("t.bed").read_text().splitlines()):
        assert len(track[name]) == int(start)
        track[name] += [label] * (int(end) - int(start))
    assert track == labels
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_the_gff_is_valid(permissive):
    adapter.label(
        fasta("in.fa", *contigs(), ""), model=permissive, output="o.gff", min_confidence=0
    )
    check = subprocess.run(["gt", "gff3validator", "o.gff"], capture_output=True, text=True)
    assert (check.returncode, check.stderr) == (0, "")
    assert Path("o.gff").read_text().count("\tmRNA\t") > 20


@pytest.mark.parametrize("extension", ["gff", "gbk", "bed"])
def test_its_own_output_scores_perfectly_as_labels(model, extension):
    adapter.label(fasta("in.fa", *contigs()), model=model, output=f"out.{extension}")
    scores = adapter.evaluate("in.fa", labels=f"out.{extension}", model=model)
    assert [scores[level]["f1"] for level in ("nucleotide", "exon", "gene")] == [1, 1, 1]


def test_training_leaves_out_what_it_cannot_use_and_says_so():
    few, rows = plant_genes(30), []
    dna = list(few.dna)
    a, b, c, d = [exons for exons, strand in few.genes if len(exons) > 1 and strand > 0][:4]
    dna[a[0][1] : a[0][1] + 2] = "AT"
    dna[b[0][0] + 9 : b[0][0] + 12] = "TAA"
    dna[c[0][0]] = "C"
    shorter, inner = list(d), d[0][0] + 3
    dna[inner : inner + 3], shorter[0] = "ATG", (inner, d[0][1])
    for number, (exons, strand) in enumerate([*few.genes, (shorter, 1)]):
        spans = [list(exon) for exon in exons]
        spans[-(strand > 0)][strand > 0] -= 3 * strand  # GTF's CDS lacks the stop
        tail = f'\t.\t{"-+"[strand > 0]}\t.\tgene_id "g"; transcript_id "t{number}";\n'
        rows += [f"c\t.\tCDS\t{start + 1}\t{end}{tail}" for start, end in spans]
        rows.append(f"c\t.\t5UTR\t{spans[0][0] - 50}\t{spans[0][0]}{tail}")
    Path("known.gtf").write_text("".join(rows))
    fasta("in.fa", "".join(dna))
    status, _, err = hmm("genes", "train", "in.fa", "--labels", "known.gtf", "-o", "m.hmmz")
    assert status == 0
    for message in [
        "31 genes ended just before their stop",
        "left out 4 of the 31 transcripts",
        "1 with an inner stop",
        "1 with an intron that is tiny, or neither GT-AG nor GC-AG",
        "1 partial, out of frame or without ATG",
        "1 beside a longer one",
        "27 genes make a weak model",
    ]:
        assert message in err
    scores = hmm("genes", "evaluate", "in.fa", "--labels", "known.gtf", "-m", "m.hmmz", "--json")
    assert json.loads(scores.out)["gene"]["known"] == 30


def test_a_saved_model_finds_the_same_genes(model):
    adapter.save(model, "m.hmmz")
    assert genes("m.hmmz", TEST.dna) == genes(model, TEST.dna)


@pytest.mark.parametrize(
    "name",
    ["signals", "content", "exon_lengths", "weights", "context", "composition", "calibration"],
)
@pytest.mark.parametrize("damage", [lambda table: table[:-1], lambda table: table * np.nan])
def test_a_damaged_model_is_refused(model, name, damage):
    content = adapter.pack(model)
    content["spliced"][name] = damage(content["spliced"][name])
    write_archive("m.hmmz", "genes", content)
    with pytest.raises(BadInputError, match=f"its {name} table"):
        adapter.load("m.hmmz")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "in.fa", "--labels", "few.gff", "-o", "m"], "needs 20 whole genes"),
        (["label", "in.fa", "-m", "fly", "--code", 7], "no genetic code 7"),
        (["label", "in.fa", "-m", "fly", "--track", "in.fa"], "also an input"),
        (["train", "sample-dna", "-o", "m"], "use -m human"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(arguments, message):
    fasta("in.fa", TRAIN.dna)
    Path("all.gff").write_text(TRAIN.gff())
    Path("few.gff").write_text(TRAIN._replace(genes=TRAIN.genes[:15]).gff())
    assert message in refusal("genes", "-q", *arguments)
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize("dna", ["A", "ATGTAA", "N" * 500, "AG" * 500])
def test_dna_without_genes(dna):
    status, out, _ = hmm("genes", "label", fasta("in.fa", dna), "-m", "fly", "--plot", "p.png")
    assert (status, out.count("\t")) == (0, 0)


@pytest.mark.parametrize("flank", [0, 300])
def test_training_on_a_gene_a_record_and_few_introns(flank):
    genome = plant_genes(120, seed=2)
    single = [gene for gene in genome.genes if len(gene[0]) == 1]
    chosen = single + [gene for gene in genome.genes if len(gene[0]) > 1][:8]
    records, rows = [], []
    for number, (exons, strand) in enumerate(chosen):
        left = exons[0][0] - flank
        records.append(SeqRecord(Seq(genome.dna[left : exons[-1][1] + flank]), id=f"r{number}"))
        own = [(start - left, end - left) for start, end in exons]
        rows.append(genome._replace(genes=[(own, strand)]).gff(f"r{number}"))
    Path("known.gff").write_text("".join(rows))
    found = structures(genes(adapter.train(records, labels="known.gff"), TEST.dna))
    assert len(set(found) & set(TEST.genes)) >= 25


def test_an_unknown_species_is_told_the_shipped_ones():
    assert "human, fly, worm" in refusal("genes", "label", fasta("in.fa", "ACGT"), "-m", "yeti")


def test_the_plot_enlarges_where_the_exons_are(model):
    [(exons, _)] = TEST.genes[:1]
    late = "N" * 70_000 + TEST.dna[: exons[-1][1] + 150]
    records = [SeqRecord(Seq("N" * 90_000), id="empty"), SeqRecord(Seq(late), id="late")]
    figure = Figure()
    adapter.draw(figure, adapter.label(records, model=model))
    whole, *rows, _ = figure.axes
    assert whole.get_title("left").startswith("late: 1 gene under")
    assert rows[0].get_xlim()[0] < 70_000 + exons[0][0] < exons[-1][1] + 70_000
    assert rows[-1].get_xlim()[1] == len(late)


def test_closed_leaves_out_partial_genes_and_numbers_the_rest(model):
    middle = adapter.label(Seq(TEST.dna), model=model)[0].genes[5]
    dna = Seq(TEST.dna[(middle.start + middle.end) // 2 :])
    [usual], [closed] = (adapter.label(dna, model=model, closed=c) for c in (False, True))
    whole = [gene.parts for gene in usual.genes if not any(gene.open_ends)]
    assert [gene.parts for gene in closed.genes] == whole != [gene.parts for gene in usual.genes]
    assert closed.genes[0].id == "sequence1_1"


def test_prodigals_formats_hold_no_introns(model):
    with pytest.raises(BadInputError, match="leave out --style"):
        adapter.label(Seq(TEST.dna), model=model, output="out.gff", style="prodigal")
