"""Profiles in HMMER's format and in `.hmmz` files."""

import numpy as np
import pytest
from pyhmmer import plan7

import hmmcore
from families import save_text, search_with_pyhmmer
from hmmapps import BadInputError
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.report.searchers import count_agreement
from shell import refusal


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
    theirs = search_with_pyhmmer(profile, folder / "proteins.faa")
    [found] = adapter.label(folder / "proteins.faa", model=path)
    counts = count_agreement(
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
    bare = save_text(tmp_path / "bare.hmm", "".join(line for line in lines if "STATS" not in line))
    assert np.ravel(adapter.load(bare)[0].evalue_parameters) == pytest.approx(
        np.ravel(family.evalue_parameters), abs=0.02
    )


@pytest.mark.parametrize(
    ("damage", "message"),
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
def test_a_damaged_text_model_is_refused(folder, tmp_path, damage, message):
    adapter.train(folder / "clan.hmmz", output=tmp_path / "clan.hmm")
    model = save_text(tmp_path / "bad.hmm", damage((tmp_path / "clan.hmm").read_text()))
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


def test_hmmers_binary_format_is_named(folder, tmp_path):
    adapter.save(adapter.load(folder / "clan.hmmz"), tmp_path / "clan.hmm")
    with plan7.HMMFile(tmp_path / "clan.hmm") as text, (tmp_path / "clan.h3m").open("wb") as file:
        text.read().write(file, binary=True)
    with pytest.raises(BadInputError, match="HMMER's binary format"):
        adapter.load(tmp_path / "clan.h3m")
