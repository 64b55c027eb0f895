"""Large and mixed input: batches, a genetic code for each record, and paired reads."""

import gc
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Seq import Seq, translate
from Bio.SeqRecord import SeqRecord

from genomes import plant_genes
from hmmapps import BadInputError
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes import adapter, plot
from hmmapps.genome.genes.data import batches
from hmmapps.genome.genes.data.gene import Annotation, Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.formats.summary import announce_totals
from shell import hmm, refusal

CODES = {"a": 11, "b": 4, "c": 11}
DNA = {
    "a": plant_genes(60)[0],
    "b": plant_genes(100, code=4, seed=1)[0],
    "c": plant_genes(60, seed=2)[0],
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def mixed(monkeypatch):
    """A file of which each record is a batch."""
    monkeypatch.setattr(batches, "BATCH_BASES", 40_000)
    return fasta("in.fa", DNA)


def fasta(path, records):
    Path(path).write_text("".join(f">{name}\n{dna}\n" for name, dna in records.items()))
    return path


@pytest.mark.parametrize("seed", range(20))
def test_batches_hold_every_record_once_and_none_is_tiny_or_too_large(monkeypatch, seed):
    monkeypatch.setattr(batches, "BATCH_BASES", 1000)
    monkeypatch.setattr(batches, "BATCH_RECORDS", 20)
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(rng.uniform(1, 6), 1.2, rng.integers(1, 200)).astype(int)
    records = [Record(f"r{k}", b"A" * (size + 1)) for k, size in enumerate(sizes)]
    cut = list(batches.cut_into_batches("in", records))
    assert list(batches.join_batches(cut)) == [Genome("in", records)]
    for batch in cut:
        assert batch.records[0] is records[batch.n_earlier]
        assert (batch.is_first, batch.is_last) == (batch is cut[0], batch is cut[-1])
        assert len(cut) == 1 or batch.n_bases >= 250 or len(batch.records) >= 5
        assert len(batch.records) < 25
        assert batch.n_bases - max(len(record.letters) for record in batch.records) < 1250
        assert len(list(batches.cut_into_batches("in", batch.records))) == 1


def test_each_record_and_gene_has_its_code(mixed):
    found, other = adapter.label(mixed, Seq(DNA["a"]))
    assert (found.code, found.codes, other.codes) == (11, CODES, {"sequence1": 11})
    assert [record.name for record in found.genome.records] == list(DNA)
    assert {gene.sequence: gene.code for gene in found.genes} == CODES
    for gene, protein in zip(found.genes, found.proteins(), strict=True):
        expected = translate(gene.nucleotides, CODES[gene.sequence]).removesuffix("*")
        assert protein.seq[1:] == expected[1:]
    assert adapter.label(fasta("two.fa", {"a": DNA["a"], "b": DNA["b"]}))[0].code == 4


@pytest.mark.parametrize("extension", ["gff", "gbk", "bed", "faa", "fna"])
def test_streamed_batches_write_what_the_whole_annotation_does(mixed, extension):
    adapter.stream(mixed, output=f"out.{extension}")
    with Path("whole").open("w") as file:
        adapter.writers()[f".{extension}"](adapter.label(mixed), file)
    assert Path(f"out.{extension}").read_text() == Path("whole").read_text()


def test_one_message_counts_the_records_of_each_code(mixed):
    _, out, err = hmm("genes", "label", mixed, "--format", "bed")
    assert err.splitlines()[-1] == (
        f"hmm: in.fa: {len(out.splitlines())} genes in {sum(map(len, DNA.values())):,} bases; "
        "genetic code 11 in 2 records, 4 in 1 record, found from the DNA"
    )
    assert err.count("genetic code") == 1


def test_the_message_counts_the_records_whose_code_was_assumed(caplog):
    genome = Genome("in", [Record(name, b"ACGT") for name in "abc"])
    with caplog.at_level("INFO", "hmmapps"):
        list(announce_totals([Annotation(genome, 11, [], code_source="found", n_assumed=2)]))
    assert "genetic code 11, found; 11 assumed for 2 of the 3 records" in caplog.text


def test_evaluate_calls_the_genes_that_label_does(mixed):
    adapter.stream(mixed, output="out.gff")
    scores = adapter.evaluate(mixed, labels="out.gff")
    assert (scores["f1"], scores["exact_starts"], scores["genetic_codes"]) == (1, 1, [11, 4])


@pytest.mark.parametrize("unlabelled", [False, True])
def test_training_takes_the_whole_input(monkeypatch, unlabelled):
    adapter.label(fasta("in.fa", {"a": DNA["a"][:30_000], "b": DNA["a"][30_000:]}), output="k.gbk")
    adapter.train("k.gbk", unlabelled=unlabelled, output="whole.hmmz")
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    adapter.train("k.gbk", unlabelled=unlabelled, output="cut.hmmz")
    assert Path("cut.hmmz").read_bytes() == Path("whole.hmmz").read_bytes()


def test_only_the_first_batch_can_be_refused(mixed):
    adapter.save(adapter.train(Seq(DNA["a"])), "a.hmmz")
    label = "genes", "label", "-m", "a.hmmz"
    assert hmm(*label, fasta("in.fa", {"a": DNA["a"], "b": DNA["b"]})).status == 0
    assert "--force" in refusal(*label, fasta("in.fa", {"b": DNA["b"], "a": DNA["a"]}))


@pytest.mark.parametrize(("window", "name"), [(None, "b"), ("c:1-5k", "c"), ("c", "c")])
def test_the_map_shows_a_record_of_any_batch(mixed, monkeypatch, window, name):
    figures, draw = [], plot.draw_genes
    monkeypatch.setattr(plot, "draw_genes", lambda f, *rest: (figures.append(f), draw(f, *rest)))
    longer = SeqRecord(Seq(DNA["a"] * 2), "later")
    adapter.stream(mixed, longer, output="out.bed", plot="map.png", window=window)
    n_genes = Path("out.bed").read_text().count(f"\t{name}_")
    title = figures[0].axes[0].get_title("left")
    assert title.startswith(f"{name}: {n_genes} genes under genetic code {CODES[name]}.")


def test_a_batch_is_freed_once_it_is_written(mixed):
    def records():
        for number in range(5):
            genes = (x for x in gc.get_objects() if type(x) is Gene)
            held.update(gene.sequence for gene in genes if gene.sequence.startswith("freed"))
            yield SeqRecord(Seq(DNA["a"]), f"freed{number}")

    held = set()
    adapter.stream(records(), output="out.gff", proteins="out.faa", plot="map.png")
    assert "freed4_1" in Path("out.faa").read_text()
    assert held == {"freed0"}  # which is drawn


def test_paired_reads_give_the_same_genes_in_one_file_or_two():
    def write(path, reads):
        Path(path).write_text("".join(f"@{name}\n{dna}\n+\n{'I' * 900}\n" for name, dna in reads))
        return path

    adapter.train(Seq(DNA["a"]), output="m.hmmz")
    reads = [(f"r{k // 2}", DNA["a"][900 * k : 900 * (k + 1)]) for k in range(20)]
    results = []
    for inputs in (
        [write("both.fq", reads)],
        [write("1.fq", reads[::2]), write("2.fq", reads[1::2])],
    ):
        assert hmm("genes", "label", *inputs, "-m", "m.hmmz", "--proteins", "p.faa").status == 0
        results.append(SeqIO.to_dict(SeqIO.parse("p.faa", "fasta")).keys())
    assert results[0] == results[1] >= {"r0_1", "r0/2_1"}


def cut_up(dna, length):
    return {f"r{k}": dna[k : k + length] for k in range(0, len(dna), length)}


def test_a_model_leaves_the_records_of_another_code_their_own():
    dna = DNA | {"d": plant_genes(60, seed=3)[0]}
    model = adapter.train(fasta("a.fa", {"a": DNA["a"]}))
    [found] = adapter.label(fasta("in.fa", dna), model=model)
    [alone] = adapter.label(fasta("b.fa", {"b": DNA["b"]}))
    assert found.codes == CODES | {"d": 11}
    assert [gene.protein for gene in found.genes if gene.sequence == "b"] == [
        gene.protein for gene in alone.genes
    ]
    [forced] = adapter.label("in.fa", model=model, force=True)
    assert set(forced.codes.values()) == {11}


def test_closed_does_not_take_short_contigs_for_a_eukaryote():
    [found] = adapter.label(fasta("in.fa", cut_up(DNA["a"], 400)), closed=True)
    assert not any(gene.lacks_start or gene.lacks_stop for gene in found.genes)


def test_records_too_short_for_a_gene_do_not_count_against_the_rest():
    [alone] = adapter.label(fasta("a.fa", {"a": DNA["a"]}))
    [found] = adapter.label(fasta("in.fa", {"a": DNA["a"]} | cut_up(DNA["c"] * 3, 50)))
    assert [gene.protein for gene in found.genes] == [gene.protein for gene in alone.genes]


def test_reads_too_short_for_a_gene_are_refused_as_such():
    with pytest.raises(BadInputError, match="under 60 bases"):
        adapter.label(fasta("in.fa", cut_up(DNA["a"], 50)))


@pytest.mark.parametrize("is_labelled", [False, True])
def test_training_skips_the_records_of_another_code(is_labelled):
    usual = {"a": DNA["a"], "c": DNA["c"], "d": plant_genes(60, seed=3)[0]}
    sources = [fasta("mixed.fa", {"b": DNA["b"]} | usual), fasta("usual.fa", usual)]
    if is_labelled:
        for source in sources:
            adapter.label(source, output=f"{source}.gbk")
        sources = [f"{source}.gbk" for source in sources]
    from_mixed, from_usual = map(adapter.train, sources)
    assert (from_mixed.code, from_mixed.n_genes) == (11, from_usual.n_genes)
