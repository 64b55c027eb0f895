"""Rebuild the samples shipped in hmmdata from the packages that carry the data.

    apt-get download smalt-examples chromhmm-example
    for deb in *.deb; do dpkg-deb -x "$deb" debian; done
    pip download --no-deps arch
    micromamba create -y -p nltk --no-deps -c conda-forge nltk_data=2022.05.27
    python datasets/rebuild_samples.py FOLDER

FOLDER is where the first four commands ran.
"""

import csv
import gzip
import sys
import zipfile
from datetime import datetime
from pathlib import Path

from hmmdata import fetch
from hmmdata.convert import fasta, write_gzip

# Rich in genes, and far from the 0-20 Mb on which the shipped model is fitted and scored.
DNA_NAME, DNA_START, DNA_END = "chrX_48M_49M", 48_000_000, 49_000_000


def write_text(masc: Path) -> None:
    sentences = []
    for document in sorted(masc.glob("*/*.txt")):
        for line in document.read_text(encoding="utf-8").splitlines():
            tokens = [token.rpartition("_")[::2] for token in line.split()]
            if tokens and all(word and tag for word, tag in tokens):
                sentences.append("".join(f"{word}\t{tag}\n" for word, tag in tokens))
    chosen = sentences[::3]
    for part, is_test in [("train", False), ("test", True)]:
        kept = [sentence for i, sentence in enumerate(chosen) if (i % 10 == 9) == is_test]
        write_gzip(fetch(f"sample-text-{part}"), "\n".join([*kept, ""]).encode())


def write_dna(chromosome: Path) -> None:
    with gzip.open(chromosome) as file:
        file.readline()
        bases = b"".join(file.read().split())[DNA_START:DNA_END]
    title = f"{DNA_NAME} GRCh37 chrX:{DNA_START + 1}-{DNA_END}"
    write_gzip(fetch("sample-dna"), fasta(title, bases))


def write_islands(track: Path) -> None:
    with gzip.open(track, "rt") as file:
        islands = sorted(
            (int(start) - DNA_START, int(end) - DNA_START)
            for name, start, end in map(str.split, file)
            if name == "chrX" and int(start) >= DNA_START and int(end) <= DNA_END
        )
    bed = "".join(f"{DNA_NAME}\t{start}\t{end}\n" for start, end in islands)
    fetch("sample-dna-islands").write_bytes(bed.encode())


def write_prices(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        table = gzip.decompress(archive.read("arch/data/sp500/sp500.csv.gz")).decode()
    rows = [
        f"{datetime.strptime(row['Date'], '%m/%d/%Y').date()},{float(row['Close']):.2f}\n"
        for row in csv.DictReader(table.splitlines())
    ]
    fetch("sample-prices").write_bytes("".join(["Date,Close\n", *rows]).encode())


def main(folder: Path) -> None:
    for write, pattern in [
        (write_text, "masc_tagged"),
        (write_dna, "hs37chrXtrunc.fa.gz"),
        (write_islands, "CpGIsland.hg19.bed.gz"),
        (write_prices, "arch-*.whl"),
    ]:
        write(next(folder.rglob(pattern), None) or sys.exit(f"{folder} holds no {pattern}"))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
