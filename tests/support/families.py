"""Simulated protein and DNA families, for the tests of `hmm profile`."""

import csv
import io

import numpy as np
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from pyhmmer import easel, plan7

from hmmapps.genome.profile.data.alphabets import PROTEIN
from shell import hmm

AMINO = easel.Alphabet.amino()


def draw_letters(rng, n, alphabet=PROTEIN):
    return "".join(rng.choice(list(alphabet.letters), n, p=alphabet.background))


class SimulatedFamily:
    """Descendants of one ancestor, with one site of deletions and one of insertions."""

    def __init__(self, seed, length=60, alphabet=PROTEIN, mutation_rate=0.35):
        self.rng = np.random.default_rng(seed)
        self.alphabet, self.mutation_rate = alphabet, mutation_rate
        self.ancestor = draw_letters(self.rng, length, alphabet)

    def row(self):
        pairs = zip(self.ancestor, self.draw_random(len(self.ancestor)), strict=True)
        row = "".join(new if self.rng.random() < self.mutation_rate else old for old, new in pairs)
        lost = "---" if self.rng.random() < 0.2 else row[20:23]
        gained = self.draw_random(2) if self.rng.random() < 0.2 else "--"
        return row[:20] + lost + row[23:40] + gained + row[40:]

    def rows(self, n=20):
        return {f"member{index}": self.row() for index in range(n)}

    def member(self):
        return self.row().replace("-", "")

    def draw_random(self, n):
        return draw_letters(self.rng, n, self.alphabet)


def to_fasta(rows):
    return "".join(f">{name} about it\n{row[:30]}\n{row[30:]}\n" for name, row in rows.items())


def to_blocks(rows):
    halves = slice(0, 30), slice(30, None)
    return ["".join(f"{name:<12}{row[half]}\n" for name, row in rows.items()) for half in halves]


def to_stockholm(rows, name="clan"):
    return f"# STOCKHOLM 1.0\n#=GF ID {name}\n\n" + "\n".join(to_blocks(rows)) + "//\n"


def to_clustal(rows):
    numbered = (block.replace("\n", " 30\n") for block in to_blocks(rows))
    return "CLUSTAL W (1.83)\n\n" + "            *:. *\n\n".join(numbered)


def save_text(path, text):
    path.write_bytes(text.encode())
    return path


def to_records(rows):
    return [SeqRecord(Seq(row), id=name) for name, row in rows.items()]


def label_to_rows(*arguments):
    status, out, err = hmm("profile", "label", *arguments)
    assert status == 0, err
    return list(csv.DictReader(io.StringIO(out), delimiter="\t"))


def search_with_pyhmmer(profile, path):
    with easel.SequenceFile(path, digital=True, alphabet=AMINO) as file:
        return {
            hit.name: hit for hit in plan7.Pipeline(AMINO).search_hmm(profile, file.read_block())
        }
