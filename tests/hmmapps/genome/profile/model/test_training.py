"""Building profiles, checked against pyhmmer and simulated families."""

import numpy as np
import pytest
from Bio.Seq import Seq
from pyhmmer import easel, plan7

from families import AMINO, SimulatedFamily, draw_letters, save_text, to_records, to_stockholm
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.data.alphabets import DNA, PROTEIN
from hmmapps.genome.profile.model.training import counting


def test_the_profile_is_the_one_that_hmmer_builds(tmp_path):
    rows = SimulatedFamily(1).rows(30)
    rows["twin"] = rows["member0"]
    rows["odd"] = rows["member1"][:5] + "BX" + rows["member1"][7:39] + "-WW" + rows["member1"][42:]
    [ours] = adapter.train(save_text(tmp_path / "clan.sto", to_stockholm(rows)))
    with easel.MSAFile(tmp_path / "clan.sto", digital=True, alphabet=AMINO) as file:
        theirs, *_ = plan7.Builder(AMINO).build_msa(file.read(), plan7.Background(AMINO))
    assert ours.emissions == pytest.approx(np.array(theirs.match_emissions)[1:], abs=0.005)
    assert ours.transitions == pytest.approx(np.array(theirs.transition_probabilities), abs=0.005)
    assert np.ravel(ours.evalue_parameters) == pytest.approx(
        list(theirs.evalue_parameters.as_vector()), abs=0.6
    )


def test_weights_and_counts_by_hand():
    def symbols(*rows):
        return DNA.encode("".join(rows).encode()).reshape(len(rows), -1)

    weights = counting.position_based_weights(DNA, symbols("GCGTTAGC", "GAGTTGGA", "CGGACTAA"))
    assert weights / 3 == pytest.approx([0.3125, 0.28125, 0.40625])
    emissions, transitions = counting.count_alignment(
        DNA, symbols("AA--AA", "AA--AA", "AACCAA", "A---AA", "A-A-AA")
    )
    full, short = 35 / 33, 30 / 33  # the weights of the first three rows, and of the others
    assert emissions[:, 0] == pytest.approx([5, 5 - short, 5, 5])
    assert transitions[1] == pytest.approx([5 - short, 0, short, 0, 0, 0, 0])
    assert transitions[2] == pytest.approx([2 * full + short, full, 0, full, full, short, 0])


def test_fragments_cause_no_deletions():
    rows = SimulatedFamily(7).rows(4)
    rows |= {f"part{n}": rows["member0"][:15].ljust(62, "-") for n in range(10)}
    assert len(adapter.train(to_records(rows))[0].emissions) >= 57


@pytest.mark.parametrize("flank", [0, 60])
@pytest.mark.parametrize("alphabet", [PROTEIN, DNA], ids=["protein", "dna"])
def test_baum_welch_learns_a_family_without_its_alignment(flank, alphabet, caplog):
    clan = SimulatedFamily(8, alphabet=alphabet, mutation_rate=0.3 if alphabet is PROTEIN else 0.15)
    sizes = clan.rng.integers(flank + 1, size=(30, 2))
    rows = [
        Seq(clan.draw_random(left) + clan.member() + clan.draw_random(right))
        for left, right in sizes
    ]
    [family] = adapter.train([*rows, Seq(clan.draw_random(90))])
    assert clan.ancestor[1:-1] in family.consensus
    assert len(family.emissions) < 80
    assert "1 of 31 sequences are too unlike" in caplog.text


def test_equal_lengths_alone_do_not_make_an_alignment():
    clan = SimulatedFamily(9)
    rows = [
        Seq(clan.draw_random(n) + clan.ancestor + clan.draw_random(40 - n)) for n in range(0, 40, 2)
    ]
    assert clan.ancestor in adapter.train(rows)[0].consensus
    sites = [Seq(site) for site in ("TATAAT", "TATGAT", "TACAAT", "GATAAT")]
    assert adapter.train(sites)[0].consensus == "TATAAT"


@pytest.mark.parametrize(("alphabet", "motif"), [(DNA, "TGACGTCAGG"), (PROTEIN, "GPSGSGKST")])
def test_a_planted_motif_is_found(alphabet, motif, tmp_path, caplog):
    rng = np.random.default_rng(0)
    rows = {f"no{n}": draw_letters(rng, 80, alphabet) for n in range(5)}
    for n, at in enumerate(rng.integers(70, size=25)):
        site = motif[: n % 9] + draw_letters(rng, 1, alphabet) + motif[n % 9 + 1 :]
        rows[f"yes{n}"] = (
            draw_letters(rng, at, alphabet) + site + draw_letters(rng, 70 - at, alphabet)
        )
    [family] = adapter.train(to_records(rows), width=len(motif), plot=tmp_path / "logo.png")
    assert family.consensus == motif
    assert (tmp_path / "logo.png").stat().st_size > 5000
    assert "may be chance" not in caplog.text


def test_a_motif_that_may_be_random_gets_a_warning(caplog):
    rng = np.random.default_rng(0)
    adapter.train([Seq(draw_letters(rng, 60, DNA)) for _ in range(12)], width=8)
    assert "may be chance" in caplog.text
