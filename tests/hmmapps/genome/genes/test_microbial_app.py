"""The genes app: its results, its files and its refusals."""

import gc
import gzip
import io
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from Bio import SeqIO
from Bio.Seq import Seq, reverse_complement, translate
from Bio.SeqRecord import SeqRecord

import hmmdata
from genomes import plant_genes
from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.formats.writing import write_gff
from hmmapps.genome.genes.model.microbial import checks
from shell import hmm, refusal

DNA, GENES = plant_genes(60)
MIDDLES = {strand: (start + end) // 2 for start, end, strand in GENES[20:40]}
ODD_NAME = "x;=%,&é|1"


def rotate(strand):
    """The genome, opened in the middle of a gene."""
    return DNA[MIDDLES[strand] :] + DNA[: MIDDLES[strand]]


MIXED = {
    "ring+ circular=true": rotate(1),
    "ring- [topology=circular]": rotate(-1),
    "cut+": rotate(1),
    "empty": "",
    ODD_NAME: rotate(-1),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fasta(path, records):
    Path(path).write_text("".join(f">{title}\n{dna}\n" for title, dna in records.items()), "utf-8")
    return path


def read_fasta(path):
    with Path(path).open(encoding="utf-8") as file:
        return {record.id: str(record.seq) for record in SeqIO.parse(file, "fasta")}


def cds_rows(text):
    rows = [line.split("\t") for line in text.splitlines() if "\tCDS\t" in line]
    return [(*row[:8], dict(pair.split("=") for pair in row[8].split(";"))) for row in rows]


def test_gff_and_both_fasta_files_hold_the_same_genes():
    fasta("in.fa", MIXED)
    _, out, err = hmm("genes", "label", "in.fa", "--proteins", "p.faa", "--nucleotides", "n.ffn")
    assert "genetic code 11" in err
    records, proteins, nucleotides = map(read_fasta, ["in.fa", "p.faa", "n.ffn"])
    rows = cds_rows(out)
    assert [unquote(row[8]["ID"]) for row in rows] == list(proteins) == list(nucleotides)
    across, partial = set(), set()
    for name, _, _, start, end, _, strand, phase, tags in rows:
        letters, gene = records[unquote(name)], unquote(tags["ID"])
        dna = (letters * 2)[int(start) - 1 : int(end)]
        assert nucleotides[gene] == (dna if strand == "+" else reverse_complement(dna))
        assert (phase, tags["transl_table"]) == ("0", "11")
        lacks_start = ("start_range" if strand == "+" else "end_range") in tags
        lacks_stop = ("end_range" if strand == "+" else "start_range") in tags
        assert ("partial" in tags) == (lacks_start or lacks_stop)
        if "partial" in tags:
            partial.add((strand, lacks_start))
            plain = translate(nucleotides[gene], 11)
            assert plain.endswith("*") != lacks_stop
            assert proteins[gene] == (plain[0] if lacks_start else "M") + plain[1:].rstrip("*")
        else:
            assert proteins[gene] == translate(nucleotides[gene], 11, cds=True)
        if int(end) > len(letters):
            across.add(name + strand)
    assert across == {"ring++", "ring--"}
    assert len(partial) == 4


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
@pytest.mark.parametrize("records", [MIXED, {"none": "ACGT"}])
def test_gff_of_several_genomes_is_valid(records):
    adapter.label(fasta("a.fa", records), fasta("b.fa", {"cut+_1": DNA}), output="out.gff3")
    check = subprocess.run(["gt", "gff3validator", "out.gff3"], capture_output=True, text=True)
    assert (check.returncode, check.stderr) == (0, "")


def test_genbank_holds_the_dna_and_features_that_biopython_can_extract():
    [found] = adapter.label(fasta("in.fa", MIXED), output="out.gbk")
    with Path("out.gbk").open(encoding="utf-8") as file:
        records = list(SeqIO.parse(file, "genbank"))
    assert [str(record.seq) for record in records] == list(MIXED.values())
    assert [record.annotations["topology"] for record in records[1:3]] == ["circular", "linear"]
    for record in filter(len, records):
        source = record.features[0]
        assert (source.type, source.extract(record.seq)) == ("source", record.seq)
    pairs = [(f, record) for record in records for f in record.features[1:]]
    for (feature, record), gene in zip(pairs, found.genes, strict=True):
        assert feature.extract(record.seq) == gene.nucleotides
        assert feature.qualifiers["translation"] == [gene.protein]
        assert ("<" in str(feature.location), ">" in str(feature.location)) == gene.open_ends


@pytest.mark.parametrize("extension", ["gff", "gbk", "bed", "gff.gz"])
def test_its_own_output_scores_perfectly_as_labels(extension):
    adapter.label(fasta("in.fa", MIXED), output=f"out.{extension}")
    scores = adapter.evaluate("in.fa", labels=f"out.{extension}")
    assert (scores["f1"], scores["exact_starts"]) == (1, 1)


def test_scores_equal_a_count_by_hand():
    [found] = adapter.label(fasta("in.fa", {"c": DNA}))
    forward = [gene for gene in found.genes if gene.strand > 0]
    spans = [(gene.start + 3 * (k < 2), gene.end) for k, gene in enumerate(forward[:10])]
    rows = [f"c\t.\tCDS\t{a + 1}\t{b}\t.\t+\t0\tID=g{a}" for a, b in [*spans, (3, 33)]]
    rows.append(f"c\t.\tCDS\t{forward[10].start + 1}\t{forward[10].end}\t.\t+\t0\tpseudo=true")
    Path("known.gff").write_text("\n".join(rows))
    scores = json.loads(hmm("genes", "evaluate", "in.fa", "--labels", "known.gff", "--json").out)
    assert scores["recall"] == pytest.approx(10 / 11)
    assert scores["precision"] == pytest.approx(10 / len(found.genes))
    assert scores["exact_starts"] == pytest.approx(0.8)
    assert sum(row["count"] for row in scores["calibration"]["reliability"]) == len(found.genes)


def test_a_real_genome():
    scores = adapter.evaluate("sample-genome", labels="sample-genome-genes")
    assert scores["f1"] > 0.88
    assert scores["exact_starts"] > 0.82


@pytest.mark.parametrize("strand", [1, -1])
def test_a_gene_in_parts(strand):
    dna = "GTGA" + "gtaag" + "AR" + "gtag" + "GCNTAA"
    parts = (0, 4), (9, 11), (15, 21)
    if strand < 0:
        dna, parts = reverse_complement(dna), tuple((21 - b, 21 - a) for a, b in parts[::-1])
    record = Record("c", dna.upper().encode())
    gene = Gene("g", record, parts, strand, False, False, 1.0, 1.0, 11)
    assert (gene.protein, gene.feature.extract(Seq(dna))) == ("MKA", "GTGAARGCNTAA")
    write_gff([Annotation(Genome("", [record]), 11, [gene])], text := io.StringIO())
    assert [row[7] for row in cds_rows(text.getvalue())][::strand] == ["0", "2", "0"]


def test_seqrecords_in_and_seqfeatures_out():
    dna, genes = plant_genes(150, code=4)
    record = SeqRecord(Seq(dna), id="c")
    [found] = adapter.label([record, SeqRecord(Seq("ACGT"), id="d")])
    places = {(f.location.start, f.location.end, f.location.strand) for f in found.features()}
    assert found.code == 4
    assert len(places & set(genes)) > 130
    for gene, feature, protein in zip(found.genes, found.features(), found.proteins(), strict=True):
        translation = feature.translate(record.seq, cds=not any(gene.open_ends))
        assert translation.rstrip("*") == protein.seq
    assert adapter.evaluate(record, labels={"c": found.features()})["f1"] == 1


def test_options():
    def genes(*inputs, **options):
        return adapter.label(*inputs, **options)[0].genes

    ring = fasta("ring.fa", {"c circular=true": rotate(1)})
    assert genes(ring)[-1].end > len(DNA) >= genes(ring, circular=False)[-1].end
    assert genes(Seq(rotate(1)), circular=True)[-1].end > len(DNA)
    half = Seq(DNA[:30_000].lower() + DNA[30_000:])
    assert [gene[2:] for gene in genes(half)] == [gene[2:] for gene in genes(Seq(DNA))]
    unmasked = [gene.parts for gene in genes(half) if gene.start + gene.end >= 2 * 30_000]
    assert [gene.parts for gene in genes(half, mask=True)] == unmasked
    assert {gene.code for gene in genes(ring, code=4)} == {4}
    sure = genes("sample-genome", min_confidence=0.9)
    assert min(gene.confidence for gene in sure) > 0.9
    assert len(sure) < len(genes("sample-genome"))


def test_closed_allows_no_partial_gene():
    [usual], [closed] = (adapter.label(fasta("in.fa", MIXED), closed=c) for c in (False, True))
    assert any(any(gene.open_ends) for gene in usual.genes)
    assert not any(any(gene.open_ends) for gene in closed.genes)
    assert len(closed.genes) > 0.9 * len(usual.genes)


def test_bed_is_sorted_although_a_gene_crosses_the_origin():
    out = hmm(
        "genes", "label", fasta("in.fa", {"c circular=true": rotate(1)}), "--format", "bed"
    ).out
    rows = [line.split("\t") for line in out.splitlines()]
    assert [int(row[1]) for row in rows] == sorted(int(row[1]) for row in rows)
    assert (rows[0][1], rows[-1][2], rows[0][3]) == ("0", str(len(DNA)), rows[-1][3])


def test_training_from_each_kind_of_labels_gives_one_model():
    inputs = fasta("a.fa", {"a": DNA[:30_000]}), fasta("b.fa", {"b": DNA[30_000:]})
    for name in "known.gff", "known.gbk":
        adapter.label(*inputs, output=name)
    outputs = set()
    for arguments in (
        [*inputs, "--labels", "known.gff"],
        [*inputs, "--labels", "known.gbk"],
        ["known.gbk"],
    ):
        assert "known genes" in hmm("genes", "train", *arguments, "-o", "m.hmmz").err
        outputs.add(hmm("genes", "label", "a.fa", "-m", "m.hmmz").out)
    assert len(outputs) == 1
    assert len(cds_rows(outputs.pop())) > 20
    assert (
        "found in the DNA" in hmm("genes", "train", "known.gbk", "--unlabelled", "-o", "m.hmmz").err
    )
    assert "leave out --code 4" in refusal("genes", "label", "a.fa", "-m", "m.hmmz", "--code", 4)


def test_genomes_that_share_record_names():
    inputs = fasta("a.fa", {"1": DNA}), fasta("b.fa", {"1": DNA})
    for name in "out.gff", "out.bed", "out.gbk":
        error = refusal("genes", "label", "-q", *inputs, "-o", name, "--proteins", "out.faa")
        assert "b.fa: duplicate id '1'" in error
    assert sorted(path.name for path in Path().iterdir()) == list(inputs)
    first, second = adapter.label(*inputs, output="out.faa")
    assert len(read_fasta("out.faa")) == len(first.genes) + len(second.genes) > 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["label", "in.fa", "--code", "7"], "genetic code"),
        (["label", "in.fa", "--min-confidence", "50"], "--min-confidence"),
        (["label", "in.fa", "--proteins", "in.fa"], "also an input"),
        (["label", "in.fa", "--proteins", "-"], "only one output"),
        (["label", "in.fa", "--proteins", "p", "--nucleotides", "p"], "different names"),
        (
            ["label", "in.fa", "-o", "o", "--proteins", "p", "--plot", "m.png", "--window", "z"],
            "'z'",
        ),
        (
            ["label", "in.fa", "empty.fa", "-o", "o", "--proteins", "p"],
            "empty.fa: it holds no bases",
        ),
        (["evaluate", "in.fa"], "--labels"),
        (["evaluate", "in.fa", "--labels", "sample-genome-genes"], "match none of those in in.fa"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(arguments, message):
    fasta("in.fa", {"c": DNA}), fasta("empty.fa", {"c": ""})
    assert message in refusal("genes", "-q", *arguments)
    assert len(list(Path().iterdir())) == 2


def test_an_earlier_side_output_is_replaced():
    Path("p.faa").write_text("old")
    [found] = adapter.label(Seq(DNA), proteins="p.faa")
    assert len(read_fasta("p.faa")) == len(found.genes)


def test_microbial_training_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(checks, "MAX_MICROBIAL_BASES", 100_000)
    with pytest.raises(BadInputError, match="at most 100,000 bases"):
        adapter.train("sample-genome")


@pytest.mark.parametrize("window", [None, "ring-:1-5k", "empty"])
def test_the_gene_map(window):
    adapter.label(fasta("in.fa", MIXED), plot="map.png", window=window)
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_the_samples_genes_are_open_reading_frames():
    with gzip.open(hmmdata.fetch("sample-genome"), "rt") as file:
        dna = SeqIO.read(file, "fasta").seq
    rows = cds_rows(gzip.decompress(hmmdata.fetch("sample-genome-genes").read_bytes()).decode())
    ids = [row[8]["ID"] for row in rows]
    plain = [row for row in rows if len(row[8]) == 1 == ids.count(row[8]["ID"])]
    assert len(plain) > 200
    for _, _, _, start, end, _, strand, _, _ in plain:
        gene = dna[int(start) - 1 : int(end)]
        assert (gene if strand == "+" else gene.reverse_complement()).translate(11, cds=True)


def test_a_genome_is_freed_before_the_next_is_read():
    def first():
        yield SeqRecord(Seq(DNA), id="let-go")

    def second():
        held.extend(x for x in gc.get_objects() if type(x) is Gene and x.sequence == "let-go")
        yield Seq(DNA)

    held = []
    adapter.stream(first(), second(), output="out.gff", proteins="out.faa")
    assert "let-go_1" in read_fasta("out.faa")
    assert not held


def test_the_demo():
    assert "Against RefSeq's 216 genes" in adapter.demo(Path())
    assert len(read_fasta("genes.faa")) == len(cds_rows(Path("genes.gff").read_text())) > 200


def test_the_message_says_whether_the_code_was_detected_or_assumed():
    assert "code 11, assumed" in hmm("genes", "label", fasta("a.fa", {"a": DNA[:100]})).err
    assert "code 11, found" in hmm("genes", "label", fasta("a.fa", {"a": DNA})).err


def test_genomes_of_two_codes_do_not_share_a_model():
    inputs = fasta("a.fa", {"a": DNA}), fasta("b.fa", {"b": plant_genes(60, code=4)[0]})
    error = refusal("genes", "train", *inputs, "-o", "m.hmmz")
    assert "b.fa has code 4 and most of the DNA has code 11" in error
    for own, other in inputs, inputs[::-1]:
        hmm("genes", "train", own, "-o", "m.hmmz")
        assert "but the model is for code" in refusal(
            "genes", "label", other, "-m", "m.hmmz", "-o", "o"
        )
        assert cds_rows(hmm("genes", "label", other, "-m", "m.hmmz", "--force").out)


@pytest.mark.parametrize("dna", ["AC", "N" * 5000])
def test_a_model_is_not_made_from_no_genes(dna):
    assert "nothing to learn" in refusal(
        "genes", "train", fasta("a.fa", {"a": dna}), "-o", "m.hmmz"
    )


def test_a_name_that_bed_would_skip_is_refused():
    error = refusal("genes", "label", "-q", fasta("a.fa", {"#1": DNA}), "-o", "out.bed")
    assert "'#1' starts a comment" in error


def test_genbank_keeps_the_description_and_the_organism():
    adapter.label(fasta("in.fa", {"p1 a plasmid": DNA[:5000]}), output="first.gbk")
    record = SeqIO.read("first.gbk", "genbank")
    assert record.description == "a plasmid"
    record.annotations["organism"] = "Escherichia coli"
    SeqIO.write(record, "named.gbk", "genbank")
    [found] = adapter.label("named.gbk", output="second.gbk")
    again = SeqIO.read("second.gbk", "genbank")
    assert (again.description, again.annotations["organism"]) == ("a plasmid", "Escherichia coli")
    assert again.features[0].qualifiers["organism"] == ["Escherichia coli"]
    note = again.features[2].qualifiers["note"][0]
    assert note.endswith(f"start_confidence {found.genes[1].start_confidence:.3f}")
