"""Regions, masks, GTF and streaming, with a finder that reports the genes planted in the DNA."""

import random
import re
import tracemalloc
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement

from hmmapps import BadInputError, Source
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data import batches
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.formats.annotation import read_annotation
from hmmapps.genome.genes.formats.matching import attach_by_batch
from hmmapps.genome.genes.model import prediction

# The second intron splits the stop codon.
UNIT = (
    "CCCCC"
    + "ATGGC"
    + "GT"
    + "C" * 20
    + "AG"
    + "TAAAGGGT"
    + "GT"
    + "C" * 20
    + "AG"
    + "AA"
    + "CCCCC"
)
PARTS = ((5, 10), (34, 42), (66, 68))
DNA = "C" * 100 + UNIT + reverse_complement(UNIT) + UNIT + "C" * 100
MIRRORED = tuple((len(UNIT) - end, len(UNIT) - start) for start, end in PARTS[::-1])


def find_planted(genome, *_, **__):
    pattern, genes = f"({UNIT})|{reverse_complement(UNIT)}".encode(), []
    for record in genome.records:
        for number, found in enumerate(re.finditer(pattern, record.letters[:1000]), start=1):
            strand, parts = (1, PARTS) if found[1] else (-1, MIRRORED)
            parts = tuple((found.start() + a, found.start() + b) for a, b in parts)
            gene = Gene(f"{record.name}_{number}", record, parts, strand, False, False, 1, 1, 1)
            genes.append(gene._replace(exon_confidences=(0.9,) * 3))
    return Annotation(genome, 1, genes, is_spliced=True)


@pytest.fixture
def planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(prediction, "annotate_genome", find_planted)
    monkeypatch.setattr(prediction, "share_choice", lambda batches, _: batches)
    Path("in.fa").write_text(f">c\n{DNA}\n")


def read_rows(name):
    return [line.split("\t") for line in Path(name).read_text().splitlines() if line[0] != "#"]


def test_gtf_has_frames_and_a_stop_codon_apart_from_the_cds(planted):
    adapter.label("in.fa", output="out.gtf")
    rows = [(row[2], int(row[3]), int(row[4]), row[7]) for row in read_rows("out.gtf")]
    assert [row for row in rows[:18] if row[0] not in ("exon", "transcript")] == [
        ("CDS", 106, 110, "0"),
        ("start_codon", 106, 108, "0"),
        ("CDS", 135, 141, "1"),
        ("stop_codon", 142, 142, "0"),
        ("stop_codon", 167, 168, "2"),
        ("stop_codon", 179, 180, "2"),
        ("stop_codon", 205, 205, "0"),
        ("CDS", 206, 212, "1"),
        ("CDS", 237, 241, "0"),
        ("start_codon", 239, 241, "0"),
    ]


@pytest.mark.parametrize("extension", ["gff", "gtf", "bed", "gbk"])
def test_each_output_reads_back_as_labels(planted, extension):
    [found] = adapter.label("in.fa", output=f"out.{extension}")
    known = read_annotation(Source(f"out.{extension}"))
    assert [(cds.parts, cds.strand) for cds in known] == [(g.parts, g.strand) for g in found.genes]
    assert [gene.protein for gene in found.genes] == ["MAKG"] * 3


def test_gff3_has_an_exon_row_for_each_cds_row(planted):
    adapter.label("in.fa", output="out.gff")
    exons, cds = ([r for r in read_rows("out.gff") if r[2] == kind] for kind in ("exon", "CDS"))
    assert [row[3:7] for row in exons] == [row[3:7] for row in cds]
    assert exons[0][7:] == [".", "Parent=c_1.t1"]


@pytest.mark.parametrize("extension", ["gff", "gtf", "bed", "faa"])
def test_a_region_is_written_in_the_coordinates_of_its_sequence(planted, extension):
    adapter.label("in.fa", output=f"all.{extension}")
    adapter.label("in.fa", output=f"part.{extension}", region="c:51-350", track="track.bed")
    assert read_rows(f"part.{extension}") == read_rows(f"all.{extension}")
    track = read_rows("track.bed")
    assert (track[0][1:3], track[-1][2]) == (["50", "105"], "350")


def test_genbank_is_as_biopython_writes_it_and_a_region_is_a_record_of_its_own(planted):
    [found] = adapter.label("in.fa", output="out.gbk", region="c:51-351")
    assert Path("out.gbk").read_text() == found.records()[0].format("genbank")
    record = SeqIO.read("out.gbk", "genbank")
    assert (record.id, record.seq) == ("c:51-351", DNA[50:351])
    assert record.features[1].extract(record.seq) == "ATGGCTAAAGGGTAA"


def test_labels_are_clipped_to_whole_codons_of_any_region(planted):
    [found] = adapter.label("in.fa", output="known.gff")
    rng = random.Random(0)
    for _ in range(60):
        start, end = sorted(rng.sample(range(95, 325), 2))
        expected = []
        for gene in found.genes:
            bases = [at for part in gene.parts for at in range(*part)][:: gene.strand]
            codons = [bases[k : k + 3] for k in range(0, len(bases), 3)]
            if n_whole := sum(start <= min(codon) and max(codon) < end for codon in codons):
                expected.append((sorted(at for at in bases if start <= at < end), 3 * n_whole))
        items = adapter.read(Source("in.fa"), region=f"c:{start + 1}-{end}")
        [(_, genes)] = attach_by_batch(items, Source("known.gff"))
        inside = [[start + at for part in gene.exons for at in range(*part)] for gene in genes]
        sizes = [len(bases) - sum(g.trimmed) for bases, g in zip(inside, genes, strict=True)]
        assert list(zip(inside, sizes, strict=True)) == expected


def test_a_region_is_scored_against_the_inputs_own_features(planted):
    adapter.label("in.fa", output="known.gbk")
    scores = adapter.evaluate("known.gbk", region="c:174-400")["gene"]
    assert (scores["known"], scores["f1"]) == (2, 1)
    with pytest.raises(BadInputError, match="none of the reference genes"):
        adapter.evaluate("in.fa", labels="known.gbk", region="c:1-90")


def test_mask_leaves_out_genes_mostly_in_lower_case_and_keeps_the_bases(planted):
    def find(n_lower):
        [found] = adapter.label(Seq(DNA[:n_lower].lower() + DNA[n_lower:]), mask=True)
        assert found.genome.records[0].letters == DNA.encode()
        return [(gene.id[-1], gene.start) for gene in found.genes]

    assert find(136) == find(len(DNA)) == [("1", 105), ("2", 178), ("3", 251)]  # 7 of 15 bases
    assert find(137) == [("1", 178), ("2", 251)]


def test_bed_keeps_its_number_of_columns_when_the_finders_mix(planted):
    [spliced] = adapter.label("in.fa")
    plain = [g._replace(parts=g.parts[:1], exon_confidences=()) for g in spliced.genes]
    microbial = Annotation(spliced.genome, 11, plain)
    for annotations, n_columns in ([spliced, microbial], 12), ([microbial, spliced], 6):
        with Path("out.bed").open("w") as file:
            adapter.writers()[".bed"](annotations, file)
        assert {len(row) for row in read_rows("out.bed")} == {n_columns}


@pytest.mark.parametrize("verb", ["stream", "evaluate"])
def test_a_genome_is_held_two_chromosomes_at_a_time(planted, monkeypatch, verb):
    size = 12_000_000
    monkeypatch.setattr(batches, "BATCH_BASES", size)
    with Path("big.fa").open("w") as file:
        file.writelines(f">c{k}\n{DNA}\n" + ("A" * 99 + "\n") * (size // 98) for k in range(5))
    adapter.stream("big.fa", output="known.gff")
    options = (
        {"output": "out.gff", "track": "t.bed"} if verb == "stream" else {"labels": "known.gff"}
    )
    tracemalloc.start()
    try:
        scores = getattr(adapter, verb)("big.fa", hints={"c4": [(110, 134, 1, 5)]}, **options)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3.2 * size  # with the blocks that are being parsed
    assert verb == "stream" or scores["gene"]["matched"] == 15


def test_prodigals_style_has_the_coordinates_of_the_whole_sequence(tmp_path):
    region = "NZ_AHMY02000040.1:100001-130000"
    outputs = {"output": tmp_path / "out.gff", "proteins": tmp_path / "out.faa"}
    [found] = adapter.label("sample-genome", region=region, style="prodigal", **outputs)
    spans = [[str(gene.start + 100_001), str(gene.end + 100_000)] for gene in found.genes]
    assert [row[3:5] for row in read_rows(outputs["output"])] == spans
    headers = SeqIO.parse(outputs["proteins"], "fasta")
    assert [each.description.split(" # ")[1:3] for each in headers] == spans != []
