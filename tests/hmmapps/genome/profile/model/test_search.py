"""Searching simulated sequences in which domains were planted."""

import pickle

import numpy as np
import pytest
from Bio.Seq import Seq
from pyhmmer import plan7

from families import SimulatedFamily, label_to_rows, save_text, to_fasta, to_records, to_stockholm
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.data.alphabets import DNA, PROTEIN
from hmmapps.genome.profile.formats import fasta as fasta_format
from hmmapps.genome.profile.model import targets
from hmmapps.genome.profile.model.search import domains
from shell import refusal


def test_domains_are_found_where_they_were_planted(search):
    rows = [row for row in label_to_rows(*search) if row["assigned"]]
    assert {row["target"] for row in rows} == {
        "three",
        "ambiguous",
        *(f"one{n}" for n in range(10)),
    }
    keys = "domain", "domains", "start", "end", "profile_start", "profile_end"
    places = [[int(row[key]) for key in keys] for row in rows[:3]]
    assert places == [[1, 3, 11, 70, 1, 60], [2, 3, 71, 130, 1, 60], [3, 3, 231, 290, 1, 60]]
    assert [float(row["evalue"]) for row in rows] == sorted(float(row["evalue"]) for row in rows)


@pytest.mark.parametrize("alphabet", [PROTEIN, DNA], ids=["protein", "dna"])
def test_evalues_predict_the_number_of_random_hits(alphabet):
    clan = SimulatedFamily(2, 80, alphabet, 0.25)
    model = adapter.train(to_records(clan.rows()))
    text = clan.draw_random(900_000)
    decoys = [Seq(text[start : start + 300]) for start in range(0, len(text), 300)]
    [found] = adapter.label(decoys, model=model, max_evalue=40, prefilter=False)
    assert 40 / 3 < len(found.hits) < 40 * 3
    assert not found.significant


def test_the_prefilter_changes_no_score(search):
    filtered, whole = (
        label_to_rows(*search, "--max-evalue", 1e-3, *x) for x in ([], ["--no-prefilter"])
    )
    assert filtered == whole


def test_evalues_grow_with_the_database(search):
    plain, large = label_to_rows(*search)[0], label_to_rows(*search, "--database-size", 312_000)[0]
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
    expected = label_to_rows(*search, "--max-evalue", 1)
    text = (folder / "proteins.faa").read_text()
    cut = text.index(">one4")
    parts = save_text(tmp_path / "a.faa", text[:cut]), save_text(tmp_path / "b.faa", text[cut:])
    monkeypatch.setattr(fasta_format, "BLOCK", 500)
    assert label_to_rows(*parts, *search[1:], "--max-evalue", 1) == expected
    assert "line 1: duplicate id 'one4'" in refusal(
        "profile", "label", parts[1], parts[1], *search[1:]
    )


def test_a_worker_of_a_cluster_gets_the_whole_database_and_the_same_alphabet():
    clan = SimulatedFamily(6, 100, DNA, 0.15)
    model = adapter.train(to_records(clan.rows()))
    inputs = [
        to_records({"a": clan.member()}),
        to_records({"b": str(Seq(clan.member()).reverse_complement())}),
    ]
    [chunk] = adapter.parcels(model, inputs)
    [sent] = adapter.predict_many(*pickle.loads(pickle.dumps((model, chunk))))
    [here] = adapter.label(*inputs, model=model)
    assert sent.assignments().keys() == {"a", "b"}
    assert [hit.evalue for hit in sent.hits] == [hit.evalue for hit in here.hits]


def test_a_long_run_of_repeats_is_cut_and_keeps_its_domains(folder, monkeypatch):
    monkeypatch.setattr(domains, "_MAX_CELLS", 60 * 600)
    monkeypatch.setattr(domains, "_EDGE_THRESHOLD", -1)  # so that nothing else separates them
    [found] = adapter.label(Seq(SimulatedFamily(0).ancestor * 30), model=folder / "clan.hmmz")
    assert [domain.start for domain in found.hits[0].domains] == list(range(0, 1800, 60))


def test_several_profiles_assign_families(tmp_path):
    clans = {name: SimulatedFamily(seed) for seed, name in enumerate("abc", 3)}
    both = to_stockholm(clans["a"].rows(), "a") + to_stockholm(clans["b"].rows(), "b")
    (tmp_path / "all").mkdir()
    adapter.train(save_text(tmp_path / "ab.sto", both), output=tmp_path / "all/ab.hmm.gz")
    adapter.train(
        save_text(tmp_path / "c.afa", to_fasta(clans["c"].rows())), output=tmp_path / "all/c.hmmz"
    )
    proteins = {f"{name}{n}": clan.member() for name, clan in clans.items() for n in range(3)}
    proteins |= {
        "b3": clans["a"].ancestor[:35] + clans["b"].ancestor,
        "x": clans["a"].draw_random(99),
    }
    search = save_text(tmp_path / "proteins.faa", to_fasta(proteins)), "-m", tmp_path / "all"
    rows = [row for row in label_to_rows(*search) if row["assigned"]]
    assert {r["target"]: r["assigned"] for r in rows} == {n: n[0] for n in proteins if n != "x"}
    assert [row["family"] for row in rows if row["target"] == "b3"][:2] == ["b", "a"]
    assert "write .sto" in refusal("profile", "label", *search, "-o", tmp_path / "hits.afa")
    assert not (tmp_path / "hits.afa").exists()


def test_dna_is_searched_on_both_strands_and_across_windows(tmp_path, monkeypatch):
    clan = SimulatedFamily(6, 100, DNA, 0.15)
    adapter.train(to_records(clan.rows()), output=tmp_path / "dna.hmm")
    monkeypatch.setattr(targets, "_MIN_WINDOW", 800)
    reverse = str(Seq(clan.ancestor).reverse_complement())
    starts = dict(zip(range(0, 12_000, 370), "+-" * 99, strict=False))
    genome = "".join(
        {"+": clan.ancestor, "-": reverse}[s] + clan.draw_random(270) for s in starts.values()
    )
    rows = {
        "empty": "",
        "short": "AC",
        "chr": genome.lower().replace("t", "u"),
        "end": "N" + reverse,
    }
    [found] = adapter.label(to_records(rows), model=tmp_path / "dna.hmm")
    places = [(h.target, d.start, d.end, d.strand) for h in found.significant for d in h.domains]
    expected = [("chr", start, start + 100, strand) for start, strand in starts.items()]
    assert sorted(places) == [*expected, ("end", 1, 101, "-")]
    with plan7.HMMFile(tmp_path / "dna.hmm") as file:
        assert file.read().consensus.upper() == clan.ancestor


@pytest.mark.parametrize("text", [">a\n", ">a\nM\n>b\n\n>c\nXXXX*\n", ">a\n" + "W" * 3000])
def test_odd_targets_have_no_significant_hit(search, tmp_path, text):
    outputs = "--plot", tmp_path / "hits.png", "--alignment", tmp_path / "hits.sto"
    rows = label_to_rows(save_text(tmp_path / "in.faa", text), *search[1:], *outputs)
    assert not any(row["assigned"] for row in rows)
