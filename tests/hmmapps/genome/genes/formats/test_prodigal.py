"""`--style prodigal`, read by the rules of the pipelines that parse Prodigal's files."""

import io
import re
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement, translate

from genomes import plant_genes
from hmmapps import BadInputError
from hmmapps.genome.genes import adapter
from hmmapps.genome.genes.data import batches
from shell import hmm, refusal

DNA, GENES = plant_genes(120)
FORWARD, REVERSE = ([sum(g[:2]) // 2 for g in GENES if g[2] == strand] for strand in (1, -1))
RECORDS = {
    "k141_7": DNA[FORWARD[0] : FORWARD[-1]],
    "none": "ACGT",
    "a|b/c": DNA[REVERSE[0] : REVERSE[-1]],
    "ring": DNA[FORWARD[9] :] + DNA[: FORWARD[9]],
}


def write_fasta(path, names):
    titles = {"k141_7": "k141_7 flag=1", "ring": "ring circular=true"}
    Path(path).write_text("".join(f">{titles.get(n, n)}\n{RECORDS[n]}\n" for n in names))
    return path


def label(*arguments):
    files = "-o", "out.gff", "--proteins", "out.faa", "--nucleotides", "out.fna"
    assert hmm("genes", "label", *arguments, *files, "--style", "prodigal").status == 0


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parse_tags(text):
    return dict(pair.split("=", 1) for pair in text.strip(" ;\n").split(";"))


def read_genes(path):
    """CheckM splits a header at spaces. DRAM splits it at #, and the id at its last underscore."""
    genes = {}
    for record in SeqIO.parse(path, "fasta"):
        words, (_, start, end, strand, tags) = (record.description.split(s) for s in (None, "#"))
        contig, _, number = record.id.rpartition("_")
        assert (int(words[2]), int(words[4])) == (int(start), int(end))
        place = int(start), int(end), int(strand)
        genes[contig, int(number)] = place, parse_tags(tags), str(record.seq)
    return genes


def read_rows(text):
    """Both take every line but a comment for a gene. DRAM finds its number in `ID=1_2;`."""
    rows = {}
    for line in text.splitlines():
        if line[0] != "#":
            contig, _, _, start, end, _, sign, _, tags = line.split("\t")
            number = int(re.search(r"ID=\d+_(\d+);", line)[1])
            assert line.endswith(";")  # DRAM appends to it
            rows[contig, number] = (int(start), int(end), int(sign + "1")), parse_tags(tags)
    return rows


def test_the_three_files_agree_with_each_other_and_with_the_dna():
    label(write_fasta("in.fa", RECORDS))
    rows, proteins = read_rows(Path("out.gff").read_text()), read_genes("out.faa")
    nucleotides, [found] = read_genes("out.fna"), adapter.label("in.fa", circular=False)
    assert list(rows) == list(proteins) == list(nucleotides)
    kinds, motifs = set(), []
    for (key, (place, tags)), gene in zip(rows.items(), found.genes, strict=True):
        (start, end, strand), contig = place, RECORDS[key[0]]
        assert place == proteins[key][0] == (gene.start + 1, gene.end, gene.strand)
        assert proteins[key][1] == nucleotides[key][1] == dict(list(tags.items())[:6])
        assert end <= len(contig)
        if strand < 0:
            contig = reverse_complement(contig)
            start, end = len(contig) - end + 1, len(contig) - start + 1
        dna = contig[start - 1 : end]
        lacks_start, lacks_stop = (digit == "1" for digit in tags["partial"][::strand])
        assert nucleotides[key][2] == dna
        assert proteins[key][2][1:] == translate(dna, 11)[1:]
        assert proteins[key][2].endswith("*") != lacks_stop
        assert tags["start_type"] == ("Edge" if lacks_start else dna[:3])
        assert tags["gc_cont"] == f"{(dna.count('G') + dna.count('C')) / len(dna):.3f}"
        assert float(tags["conf"]) == pytest.approx(100 * gene.confidence, abs=0.01)
        parts = float(tags["cscore"]) + float(tags["sscore"])
        assert float(tags["score"]) == pytest.approx(parts, abs=0.02)
        if tags["rbs_motif"] != "None":
            upstream = contig[: start - 1 - int(tags["rbs_spacer"].removesuffix("bp"))]
            assert upstream.endswith(tags["rbs_motif"])
        kinds.add((tags["partial"], strand))
        motifs.append(tags["rbs_motif"])
    assert kinds == {(partial, strand) for partial in ("00", "01", "10") for strand in (1, -1)}
    assert sum("GGAG" in motif for motif in motifs) > 0.8 * len(motifs)


def test_comments_number_the_records_through_batches_and_inputs(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    label(write_fasta("a.fa", list(RECORDS)[:2]), write_fasta("b.fa", list(RECORDS)[2:]))
    text = Path("out.gff").read_text()
    headers = re.findall(r'# Sequence Data: seqnum=(\d+);seqlen=(\d+);seqhdr="([^ "]+)', text)
    assert headers == [(str(k), str(len(RECORDS[n])), n) for k, n in enumerate(RECORDS, start=1)]
    models = [line for line in text.splitlines() if line.startswith("# Model Data")]
    assert [line.split(";")[4] for line in models] == ["transl_table=11"] * 4  # as CheckM finds it
    assert read_genes("out.faa")["ring", 2][1]["ID"] == "4_2"


def test_the_fields_are_pyrodigals_in_its_order():
    def list_fields(gff):
        version, *lines = gff.splitlines()[:4]
        return [version, *(re.findall(r"(\w+)=", re.sub('".*?"', "", line)) for line in lines)]

    finder = pytest.importorskip("pyrodigal").GeneFinder(meta=True)
    finder.find_genes(DNA[:5000]).write_gff(theirs := io.StringIO(), "c")
    label(write_fasta("in.fa", ["k141_7"]))
    expected = list_fields(theirs.getvalue())
    assert expected[2].pop() == "uses_sd"
    assert [expected[3].pop() for _ in range(3)] == ["tscore", "uscore", "rscore"]
    assert list_fields(Path("out.gff").read_text()) == expected


def test_a_gene_crosses_the_origin_only_if_asked():
    label(write_fasta("in.fa", ["ring"]), "--circular")
    *_, ((_, end, _), tags, _) = read_genes("out.faa").values()
    assert end > len(DNA)
    assert tags["partial"] == "00"


def test_its_gff_serves_as_labels():
    label(write_fasta("in.fa", RECORDS))
    assert adapter.evaluate("in.fa", labels="out.gff", circular=False)["f1"] == 1


def test_what_a_parser_would_misread_is_refused():
    options = "-q", "--style", "prodigal", "-o"
    inputs = write_fasta("a.fa", ["ring"]), write_fasta("b.fa", ["ring"])
    assert "duplicate id" in refusal("genes", "label", *inputs, *options, "out.faa")
    Path("c.fa").write_text(f">#1\n{DNA}\n")
    assert "starts a comment" in refusal("genes", "label", "c.fa", *options, "out.gff")
    with pytest.raises(BadInputError, match="standard or prodigal"):
        adapter.label("a.fa", style="glimmer")
