"""`hmm profile` on made-up families, beside pyhmmer and the truth that was planted."""

import csv
import io
import json
import pickle
from itertools import product

import numpy as np
import pytest
from Bio import AlignIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from matplotlib.figure import Figure
from pyhmmer import easel, plan7

import hmmcore
from hmmapps import BadInputError
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.formats import reading
from hmmapps.genome.profile.model import targets
from hmmapps.genome.profile.model.alphabets import DNA, PROTEIN, reverse_complement
from hmmapps.genome.profile.model.hits import Domain, Hit, Search
from hmmapps.genome.profile.model.search import domains
from hmmapps.genome.profile.model.training import counting
from hmmapps.genome.profile.report.searchers import agreement
from shell import hmm, refusal

AMINO = easel.Alphabet.amino()


def letters(rng, n, alphabet=PROTEIN):
    return "".join(rng.choice(list(alphabet.letters), n, p=alphabet.background))


class Clan:
    """Descendants of one ancestor, with a place where some lose letters and one where some gain."""

    def __init__(self, seed, length=60, alphabet=PROTEIN, change=0.35):
        self.rng, self.alphabet, self.change = np.random.default_rng(seed), alphabet, change
        self.ancestor = letters(self.rng, length, alphabet)

    def row(self):
        pairs = zip(self.ancestor, self.noise(len(self.ancestor)), strict=True)
        row = "".join(new if self.rng.random() < self.change else old for old, new in pairs)
        lost = "---" if self.rng.random() < 0.2 else row[20:23]
        gained = self.noise(2) if self.rng.random() < 0.2 else "--"
        return row[:20] + lost + row[23:40] + gained + row[40:]

    def rows(self, n=20):
        return {f"member{index}": self.row() for index in range(n)}

    def member(self):
        return self.row().replace("-", "")

    def noise(self, n):
        return letters(self.rng, n, self.alphabet)


def fasta(rows):
    return "".join(f">{name} about it\n{row[:30]}\n{row[30:]}\n" for name, row in rows.items())


def blocks(rows):
    halves = slice(0, 30), slice(30, None)
    return ["".join(f"{name:<12}{row[half]}\n" for name, row in rows.items()) for half in halves]


def stockholm(rows, name="clan"):
    return f"# STOCKHOLM 1.0\n#=GF ID {name}\n\n" + "\n".join(blocks(rows)) + "//\n"


def clustal(rows):
    counted = (block.replace("\n", " 30\n") for block in blocks(rows))
    return "CLUSTAL W (1.83)\n\n" + "            *:. *\n\n".join(counted)


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def records(rows):
    return [SeqRecord(Seq(row), id=name) for name, row in rows.items()]


def table(*arguments):
    status, out, err = hmm("profile", "label", *arguments)
    assert status == 0, err
    return list(csv.DictReader(io.StringIO(out), delimiter="\t"))


def peers_hits(profile, path):
    with easel.SequenceFile(path, digital=True, alphabet=AMINO) as file:
        return {
            hit.name: hit for hit in plan7.Pipeline(AMINO).search_hmm(profile, file.read_block())
        }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An alignment, its model, and proteins that are named after how many domains they hold."""
    folder, clan = tmp_path_factory.mktemp("clan"), Clan(0)
    adapter.train(saved(folder / "clan.sto", stockholm(clan.rows())), output=folder / "clan.hmmz")
    proteins = {f"none{n}": clan.noise(200) for n in range(300)}
    proteins |= {f"one{n}": clan.noise(50) + clan.member() + clan.noise(70) for n in range(10)}
    proteins["three"] = clan.noise(10) + clan.ancestor * 2 + clan.noise(100) + clan.ancestor
    proteins["ambiguous"] = "XXB" + clan.ancestor[:30] + "XZJU" + clan.ancestor[34:]
    saved(folder / "proteins.faa", fasta(proteins))
    return folder


@pytest.fixture
def search(folder):
    return folder / "proteins.faa", "-m", folder / "clan.hmmz"


def test_domains_are_found_where_they_were_planted(search):
    rows = [row for row in table(*search) if row["assigned"]]
    assert {row["target"] for row in rows} == {
        "three",
        "ambiguous",
        *(f"one{n}" for n in range(10)),
    }
    keys = "domain", "domains", "start", "end", "profile_start", "profile_end"
    places = [[int(row[key]) for key in keys] for row in rows[:3]]
    assert places == [[1, 3, 11, 70, 1, 60], [2, 3, 71, 130, 1, 60], [3, 3, 231, 290, 1, 60]]
    assert [float(row["evalue"]) for row in rows] == sorted(float(row["evalue"]) for row in rows)


def test_the_profile_is_the_one_that_hmmer_builds(tmp_path):
    rows = Clan(1).rows(30)
    rows["twin"] = rows["member0"]
    rows["odd"] = rows["member1"][:5] + "BX" + rows["member1"][7:39] + "-WW" + rows["member1"][42:]
    [ours] = adapter.train(saved(tmp_path / "clan.sto", stockholm(rows)))
    with easel.MSAFile(tmp_path / "clan.sto", digital=True, alphabet=AMINO) as file:
        theirs, *_ = plan7.Builder(AMINO).build_msa(file.read(), plan7.Background(AMINO))
    assert ours.emissions == pytest.approx(np.array(theirs.match_emissions)[1:], abs=0.005)
    assert ours.links == pytest.approx(np.array(theirs.transition_probabilities), abs=0.005)
    assert np.ravel(ours.tails) == pytest.approx(
        list(theirs.evalue_parameters.as_vector()), abs=0.6
    )


@pytest.mark.parametrize("writer", ["ours", "pyhmmer"])
def test_both_programs_score_alike_with_either_ones_file(folder, tmp_path, writer):
    path = tmp_path / "clan.hmm"
    adapter.train(folder / "clan.hmmz", output=path)
    with plan7.HMMFile(path) as file:
        profile = file.read()
    profile.validate()
    if writer == "pyhmmer":
        with path.open("wb") as file:
            profile.write(file)
    theirs = peers_hits(profile, folder / "proteins.faa")
    [found] = adapter.label(folder / "proteins.faa", model=path)
    counts = agreement(
        {h.target: h.evalue for h in found.hits}, {n: h.evalue for n, h in theirs.items()}
    )
    assert counts == {"ours": 12, "theirs": 12, "both": 12, "missed": 0, "unknown": 0}
    for hit in found.significant:
        peer = theirs[hit.target]
        assert hit.bits == pytest.approx(peer.score, abs=0.3)
        assert np.log(hit.evalue) == pytest.approx(np.log(peer.evalue), abs=0.3)
        assert [d.bits for d in hit.domains] == pytest.approx(
            [d.score for d in peer.domains if d.score > 0], abs=0.5
        )


def test_a_file_without_statistics_is_calibrated(folder, tmp_path):
    [family] = adapter.train(folder / "clan.hmmz", output=tmp_path / "clan.hmm")
    lines = (tmp_path / "clan.hmm").read_text().splitlines(True)
    bare = saved(tmp_path / "bare.hmm", "".join(line for line in lines if "STATS" not in line))
    assert np.ravel(adapter.load(bare)[0].tails) == pytest.approx(np.ravel(family.tails), abs=0.02)


@pytest.mark.parametrize("alphabet", [PROTEIN, DNA], ids=["protein", "dna"])
def test_evalues_count_the_hits_by_chance(alphabet):
    clan = Clan(2, 80, alphabet, 0.25)
    model = adapter.train(records(clan.rows()))
    text = clan.noise(900_000)
    decoys = [Seq(text[start : start + 300]) for start in range(0, len(text), 300)]
    [found] = adapter.label(decoys, model=model, max_evalue=40, prefilter=False)
    assert 40 / 3 < len(found.hits) < 40 * 3
    assert not found.significant


def test_the_prefilter_changes_no_score(search):
    filtered, whole = (table(*search, "--max-evalue", 1e-3, *x) for x in ([], ["--no-prefilter"]))
    assert filtered == whole


def test_evalues_grow_with_the_database(search):
    plain, large = table(*search)[0], table(*search, "--database-size", 312_000)[0]
    assert float(large["evalue"]) == pytest.approx(1000 * float(plain["evalue"]), rel=0.01)


def test_a_shared_composition_is_not_a_hit():
    rng = np.random.default_rng(0)
    coil = "".join(rng.choice(list("EKQL"), 120))
    [found] = adapter.label(
        [Seq(coil), Seq("".join(rng.permutation(list(coil))))],
        model=adapter.train(Seq(coil)),
        database_size=10_000,
        max_evalue=1e4,
    )
    assert len(found.significant) == 1
    assert found.hits[1].bias > 20


def test_batches_and_inputs_are_one_database(folder, search, tmp_path, monkeypatch):
    expected = table(*search, "--max-evalue", 1)
    text = (folder / "proteins.faa").read_text()
    cut = text.index(">one4")
    parts = saved(tmp_path / "a.faa", text[:cut]), saved(tmp_path / "b.faa", text[cut:])
    monkeypatch.setattr(reading, "BLOCK", 500)
    assert table(*parts, *search[1:], "--max-evalue", 1) == expected
    assert "line 1: duplicate id 'one4'" in refusal(
        "profile", "label", parts[1], parts[1], *search[1:]
    )


def test_a_worker_of_a_cluster_gets_the_whole_database_and_the_same_alphabet():
    clan = Clan(6, 100, DNA, 0.15)
    model = adapter.train(records(clan.rows()))
    inputs = [
        records({"a": clan.member()}),
        records({"b": str(Seq(clan.member()).reverse_complement())}),
    ]
    [parcel] = adapter.parcels(model, inputs)
    [sent] = adapter.predict_many(*pickle.loads(pickle.dumps((model, parcel))))
    [here] = adapter.label(*inputs, model=model)
    assert sent.assignments().keys() == {"a", "b"}
    assert [hit.evalue for hit in sent.hits] == [hit.evalue for hit in here.hits]


def test_a_long_run_of_repeats_is_cut_and_keeps_its_domains(folder, monkeypatch):
    monkeypatch.setattr(domains, "_MOST_CELLS", 60 * 600)
    monkeypatch.setattr(domains, "_RIM", -1)  # so that nothing else parts them
    [found] = adapter.label(Seq(Clan(0).ancestor * 30), model=folder / "clan.hmmz")
    assert [domain.start for domain in found.hits[0].domains] == list(range(0, 1800, 60))


def test_several_profiles_assign_families(tmp_path):
    clans = {name: Clan(seed) for seed, name in enumerate("abc", 3)}
    both = stockholm(clans["a"].rows(), "a") + stockholm(clans["b"].rows(), "b")
    (tmp_path / "all").mkdir()
    adapter.train(saved(tmp_path / "ab.sto", both), output=tmp_path / "all/ab.hmm.gz")
    adapter.train(
        saved(tmp_path / "c.afa", fasta(clans["c"].rows())), output=tmp_path / "all/c.hmmz"
    )
    proteins = {f"{name}{n}": clan.member() for name, clan in clans.items() for n in range(3)}
    proteins |= {"b3": clans["a"].ancestor[:35] + clans["b"].ancestor, "x": clans["a"].noise(99)}
    search = saved(tmp_path / "proteins.faa", fasta(proteins)), "-m", tmp_path / "all"
    rows = [row for row in table(*search) if row["assigned"]]
    assert {r["target"]: r["assigned"] for r in rows} == {n: n[0] for n in proteins if n != "x"}
    assert [row["family"] for row in rows if row["target"] == "b3"][:2] == ["b", "a"]
    assert "write .sto" in refusal("profile", "label", *search, "-o", tmp_path / "hits.afa")
    assert not (tmp_path / "hits.afa").exists()


@pytest.mark.parametrize(("name", "format"), [("hits.sto", "stockholm"), ("hits.afa", "fasta")])
def test_hits_are_written_as_an_alignment(folder, search, tmp_path, name, format):
    table(*search, "--alignment", tmp_path / name)
    [proteins] = reading.batches_of(reading.Source(folder / "proteins.faa"))
    whole = dict(zip(proteins.names, proteins.letters, strict=True))
    rows = AlignIO.read(tmp_path / name, format)
    assert len(rows) == 14
    for row in rows:
        target, start, end = row.id.replace("/", " ").replace("-", " ").split()
        own = bytes(row.seq).translate(None, b"-.").upper()
        assert own == whole[target][int(start) - 1 : int(end)]
    [again] = adapter.train(tmp_path / name)
    assert Clan(0).ancestor[3:-3] in again.consensus


def test_dna_is_searched_on_both_strands_and_across_windows(tmp_path, monkeypatch):
    clan = Clan(6, 100, DNA, 0.15)
    adapter.train(records(clan.rows()), output=tmp_path / "dna.hmm")
    monkeypatch.setattr(targets, "_SHORTEST_WINDOW", 800)
    reverse = str(Seq(clan.ancestor).reverse_complement())
    starts = dict(zip(range(0, 12_000, 370), "+-" * 99, strict=False))
    genome = "".join(
        {"+": clan.ancestor, "-": reverse}[s] + clan.noise(270) for s in starts.values()
    )
    rows = {
        "empty": "",
        "short": "AC",
        "chr": genome.lower().replace("t", "u"),
        "end": "N" + reverse,
    }
    [found] = adapter.label(records(rows), model=tmp_path / "dna.hmm")
    places = [(h.target, d.start, d.end, d.strand) for h in found.significant for d in h.domains]
    expected = [("chr", start, start + 100, strand) for start, strand in starts.items()]
    assert sorted(places) == [*expected, ("end", 1, 101, "-")]
    with plan7.HMMFile(tmp_path / "dna.hmm") as file:
        assert file.read().consensus.upper() == clan.ancestor


def test_every_base_has_its_complement():
    expected = str(Seq(DNA.symbols).reverse_complement())
    assert DNA.decode(reverse_complement(DNA.encode(DNA.symbols.encode()))) == expected


def test_weights_and_counts_by_hand():
    def symbols(*rows):
        return DNA.encode("".join(rows).encode()).reshape(len(rows), -1)

    weights = counting.sequence_weights(DNA, symbols("GCGTTAGC", "GAGTTGGA", "CGGACTAA"))
    assert weights / 3 == pytest.approx([0.3125, 0.28125, 0.40625])
    emissions, links = counting.counted(
        DNA, symbols("AA--AA", "AA--AA", "AACCAA", "A---AA", "A-A-AA")
    )
    full, short = 35 / 33, 30 / 33  # the weights of the first three rows, and of the others
    assert emissions[:, 0] == pytest.approx([5, 5 - short, 5, 5])
    assert links[1] == pytest.approx([5 - short, 0, short, 0, 0, 0, 0])
    assert links[2] == pytest.approx([2 * full + short, full, 0, full, full, short, 0])


def test_fragments_cause_no_deletions():
    rows = Clan(7).rows(4)
    rows |= {f"part{n}": rows["member0"][:15].ljust(62, "-") for n in range(10)}
    assert len(adapter.train(records(rows))[0].emissions) >= 57


@pytest.mark.parametrize("flank", [0, 60])
@pytest.mark.parametrize("alphabet", [PROTEIN, DNA], ids=["protein", "dna"])
def test_baum_welch_learns_a_family_without_its_alignment(flank, alphabet, caplog):
    clan = Clan(8, alphabet=alphabet, change=0.3 if alphabet is PROTEIN else 0.15)
    sizes = clan.rng.integers(flank + 1, size=(30, 2))
    rows = [Seq(clan.noise(left) + clan.member() + clan.noise(right)) for left, right in sizes]
    [family] = adapter.train([*rows, Seq(clan.noise(90))])
    assert clan.ancestor[1:-1] in family.consensus
    assert len(family.emissions) < 80
    assert "1 of 31 sequences are too unlike" in caplog.text


def test_equal_lengths_alone_do_not_make_an_alignment():
    clan = Clan(9)
    rows = [Seq(clan.noise(n) + clan.ancestor + clan.noise(40 - n)) for n in range(0, 40, 2)]
    assert clan.ancestor in adapter.train(rows)[0].consensus
    sites = [Seq(site) for site in ("TATAAT", "TATGAT", "TACAAT", "GATAAT")]
    assert adapter.train(sites)[0].consensus == "TATAAT"


@pytest.mark.parametrize(("alphabet", "motif"), [(DNA, "TGACGTCAGG"), (PROTEIN, "GPSGSGKST")])
def test_a_planted_motif_is_found(alphabet, motif, tmp_path, caplog):
    rng = np.random.default_rng(0)
    rows = {f"no{n}": letters(rng, 80, alphabet) for n in range(5)}
    for n, at in enumerate(rng.integers(70, size=25)):
        site = motif[: n % 9] + letters(rng, 1, alphabet) + motif[n % 9 + 1 :]
        rows[f"yes{n}"] = letters(rng, at, alphabet) + site + letters(rng, 70 - at, alphabet)
    [family] = adapter.train(records(rows), width=len(motif), plot=tmp_path / "logo.png")
    assert family.consensus == motif
    assert (tmp_path / "logo.png").stat().st_size > 5000
    assert "may be chance" not in caplog.text


def test_a_motif_by_chance_is_called_so(caplog):
    rng = np.random.default_rng(0)
    adapter.train([Seq(letters(rng, 60, DNA)) for _ in range(12)], width=8)
    assert "may be chance" in caplog.text


SAVINGS = {
    "as it is": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "spaced out": lambda text: "\n" + text.replace("\n", " \n\n"),
    "indented": lambda text: " " + text.replace("\n", "\n "),
    "under a comment": lambda text: "# ours\n" + text.rstrip(),
    "dots": lambda text: text.replace("-", "."),
}


@pytest.mark.parametrize(("write", "saving"), list(product([fasta, stockholm, clustal], SAVINGS)))
def test_every_format_gives_the_same_profile(folder, tmp_path, write, saving):
    [clean] = adapter.load(folder / "clan.hmmz")
    rows = {name: row.lower() for name, row in Clan(0).rows().items()}
    [family] = adapter.train(saved(tmp_path / "clan.txt", SAVINGS[saving](write(rows))))
    assert family.name == "clan"
    assert np.array_equal(family.emissions, clean.emissions)
    assert np.array_equal(family.links, clean.links)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "holds no sequence"),
        ("MKV\n", [], "line 1: a header is missing"),
        (">a\nMKV\n>\nMKV\n", [], "line 3: the header has no name"),
        (">a\nMKV\n>b\nMK7\n", [], "line 4: '7' is not a letter"),
        (">a\nMKV>b\nMKV\n", [], "line 2: a '>' header must start"),
        (">a\nMK-V\n>b\nMKV\n", [], "'b' has 3 columns, but 'a' has 4"),
        (">a\nmk-v\n>b\nm-v\n", [], "'b' has 3 columns, but 'a' has 4"),
        (">a\n---\n>b\n-X-\n", [], "no known letter"),
        (">a\nMKLEW\n>b\nMKL\n", ["--width", 5], "a motif needs two"),
        (">a\nMKLE\n", ["--alphabet", "dna"], "'a' has the letter 'L', which is not DNA"),
        (">a\nMKLE\n", ["--alphabet", "rna"], "must be protein or dna"),
        (">a\nMKLE\n", ["--width", 0], "must be from 3"),
        (">a\nMKLE\n", ["--name", "a b"], "one word"),
        (">a\nMKLE\n", ["--plot", "logo.gif"], "must end in"),
        (">a\n" + "MKLE" * 1300, [], "limit of 5,000"),
        (">a\n" + "MKLE" * 1300 + "\n>b\n" + "MKLE" * 1400, [], "--width finds a motif"),
        ("# STOCKHOLM 1.0\na MKV\n", [], "line 2: the alignment has no closing //"),
        ("# STOCKHOLM 1.0\n//\n", [], "line 2: the alignment holds no sequence"),
        ("# STOCKHOLM 1.0\na MKV\nb MK\n//\n", [], "line 3: 'b' has 2 columns"),
        ("# STOCKHOLM 1.0\na MKV\nb\n//\n", [], "line 3: expected a name and its letters"),
        ("# STOCKHOLM 1.0\na MKV\n//\n" * 2, [], "2 profiles are named 'in'"),
        ("# STOCKHOLM 1.0\na MKV\n//\n# STOCKHOLM 1.0\na ACGT\n//\n", [], "some of DNA"),
    ],
)
def test_bad_training_input_is_refused(tmp_path, text, options, message):
    path, model = saved(tmp_path / "in.txt", text), tmp_path / "out.hmmz"
    assert message in refusal("profile", "train", path, "-o", model, "-q", *options)
    assert not model.exists()


def test_the_logo_replaces_no_input_and_no_model(tmp_path):
    path = saved(tmp_path / "in.png", ">a\nMKLE\n")
    train = "profile", "train", path, "-o", tmp_path / "out.png", "--plot"
    assert "also an input" in refusal(*train, path)
    assert "different names" in refusal(*train, tmp_path / "out.png")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (">a\n" + "ACGT" * 20, [], "this is DNA"),
        (">a\n" + "MKLE" * 25_001, [], "longer than the limit"),
        (">a\nMKV\n\n>a\nMKV\n", [], "line 4: duplicate id 'a'"),
        ("HMMER3/f\n", [], "give it with -m"),
        (">a\nMKV\n", ["--max-evalue", "nan"], "must be above 0"),
        (">a\nMKV\n", ["--database-size", 0], "must be 1 to"),
        (">a\nMKV\n", ["--alignment", "hits.tsv"], "cannot write .tsv"),
    ],
)
def test_bad_targets_are_refused(search, tmp_path, text, options, message):
    path = saved(tmp_path / "in.txt", text)
    assert message in refusal("profile", "label", path, *search[1:], *options)


@pytest.mark.parametrize("text", [">a\n", ">a\nM\n>b\n\n>c\nXXXX*\n", ">a\n" + "W" * 3000])
def test_odd_targets_have_no_significant_hit(search, tmp_path, text):
    outputs = "--plot", tmp_path / "hits.png", "--alignment", tmp_path / "hits.sto"
    rows = table(saved(tmp_path / "in.faa", text), *search[1:], *outputs)
    assert not any(row["assigned"] for row in rows)


def test_names_stay_text_in_a_spreadsheet(search, tmp_path):
    proteins = fasta(dict.fromkeys(["=SUM(1)", '"=1"'], Clan(0).ancestor))
    rows = table(saved(tmp_path / "in.faa", proteins), *search[1:])
    assert [row["target"] for row in rows] == ["'=SUM(1)", '\'"=1"']


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2].rpartition("\n")[0], "no closing //"),
        (lambda text: text.replace("HMMER3/f", "HMMER2.0"), "hmmconvert"),
        (lambda text: ">a\nMKV\n", "line 1: this is neither"),
        (lambda text: text.replace("LENG  60", "LENG  59"), "starts with //"),
        (lambda text: text.replace("LENG  60", "LENG  99999"), "line 3: LENG must be"),
        (lambda text: text.replace("NAME  clan\n", ""), "has no NAME"),
        (lambda text: text.replace("amino", "coins"), "not amino, DNA or RNA"),
        (lambda text: text.replace("0.00000", "nan", 1), "line 19: the probabilities"),
        (lambda text: text.replace("0.00000", "zero", 1), "line 19: expected 7 numbers"),
        (lambda text: text.replace("FORWARD", "FORWARD 1 -1"), "line 14: the STATS"),
        (lambda text: text * 2, "2 profiles are named 'clan'"),
    ],
)
def test_a_damaged_text_model_is_refused(folder, tmp_path, change, message):
    adapter.train(folder / "clan.hmmz", output=tmp_path / "clan.hmm")
    model = saved(tmp_path / "bad.hmm", change((tmp_path / "clan.hmm").read_text()))
    assert message in refusal("profile", "label", folder / "proteins.faa", "-m", model)


@pytest.mark.parametrize(
    "damage",
    [
        {"name": "a\nb"},
        {"alphabet": "dna"},
        {"emissions": np.ones((60, 20))},
        {"links": np.full((61, 7), np.nan)},
        {"notes": {"DESC": "a\nLENG 3"}},
        {"tails": dict.fromkeys(["diagonal", "viterbi", "forward"], (0, -1))},
    ],
)
def test_a_damaged_archive_is_refused(folder, tmp_path, damage):
    [parts] = hmmcore.read_archive(folder / "clan.hmmz", "profile")["families"]
    hmmcore.write_archive(tmp_path / "bad.hmmz", "profile", {"families": [parts | damage]})
    with pytest.raises(BadInputError, match="not a usable profile model"):
        adapter.load(tmp_path / "bad.hmmz")


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("one0\none1\nthree\nnone0\n", 9),
        ("one0\tClan\none1\tclan\nthree\tclan\nnone0\tclan\nnone1\tother\n", 9),
        ("Known\n\nFamily;Target\nclan;one0\nclan;one1\n;\nclan;three\nclan;none0\n", 9),
        ("#target,evalue\none0,0\none1,1e-9\nthree,1e-9\nnone0,1e-9\none2,5\nnone1,5\n", 8),
    ],
)
def test_evaluate_counts_right_and_wrong_hits(search, tmp_path, text, wrong):
    labels = saved(tmp_path / "known.txt", text)
    _, out, err = hmm("profile", "evaluate", *search, "--labels", labels, "--json")
    scores = json.loads(out)
    assert ("'other'" in err) == ("other" in text)
    assert (scores["recall"], scores["precision"]) == (3 / 4, 3 / (3 + wrong))
    assert 2 <= scores["shuffled"][-1]["observed"] <= 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one0\tother\n", "no row names a family"),
        ("stranger\tclan\n", "none of the labels' sequences"),
        (">one0\nMKV\n", "this is FASTA"),
        ("target,evalue\none0,low\n", "line 2: 'low' is not an E-value"),
    ],
)
def test_bad_labels_are_refused(search, tmp_path, text, message):
    labels = saved(tmp_path / "known.txt", text)
    assert message in refusal("profile", "evaluate", *search, "--labels", labels)


def test_the_map_shows_every_family_and_its_key_hides_none():
    domain = Domain(0, ".", "MKV", np.arange(0, 6, 2), 50.0, 1e-20)
    families = ["large"] * 60 + [f"small{k}" for k in range(11)]
    hits = [Hit(f"p{k}", 9, name, 50.0, 0, 1e-20, [domain]) for k, name in enumerate(families)]
    figure = Figure()
    adapter.draw(figure, [Search([], hits, len(hits), 0.01)])
    rows = [label.get_text().split()[0] for label in figure.axes[0].get_yticklabels()]
    assert rows == [f"p{k}" for k in [*range(29), *range(60, 71)]]
    [key] = figure.legends
    assert key.get_texts()[-1].get_text() == "other families"
    assert len({patch.get_facecolor() for patch in key.get_patches()}) == 11


@pytest.mark.parametrize("form", ["a2m", "afa", "clustal", "clustallike", "pfam"])
def test_alignments_as_hmmer_writes_them_give_the_same_profile(folder, tmp_path, form):
    [clean], rows = adapter.load(folder / "clan.hmmz"), Clan(0).rows()
    one_block = "".join(f"{name} {row}\n" for name, row in rows.items())
    text = f"# STOCKHOLM 1.0\n{one_block}#=GC RF {'x' * 40}..{'x' * 20}\n//\n"
    with (tmp_path / "clan.txt").open("wb") as file:
        easel.MSAFile(io.BytesIO(text.encode()), "stockholm").read().write(file, form)
    [family] = adapter.train(tmp_path / "clan.txt")
    assert np.array_equal(family.emissions, clean.emissions)
    assert np.array_equal(family.links, clean.links)


def test_hmmers_binary_format_is_named(folder, tmp_path):
    adapter.save(adapter.load(folder / "clan.hmmz"), tmp_path / "clan.hmm")
    with plan7.HMMFile(tmp_path / "clan.hmm") as text, (tmp_path / "clan.h3m").open("wb") as file:
        text.read().write(file, binary=True)
    with pytest.raises(BadInputError, match="HMMER's binary format"):
        adapter.load(tmp_path / "clan.h3m")
