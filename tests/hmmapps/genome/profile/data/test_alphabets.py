"""The alphabets of protein and DNA."""

from Bio.Seq import Seq

from hmmapps.genome.profile.data.alphabets import DNA, reverse_complement


def test_every_base_has_its_complement():
    expected = str(Seq(DNA.symbols).reverse_complement())
    assert DNA.decode(reverse_complement(DNA.encode(DNA.symbols.encode()))) == expected
