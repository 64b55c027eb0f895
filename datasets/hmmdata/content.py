"""What is read of each format, for checksums and counts.

Each function leaves out what may differ between two copies of the same data: the compression, the
width and the ends of lines, comments, and the names and columns that a converter makes up.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hmmdata.files import read_bytes, read_tar, split_fasta
from hmmdata.gff import read_gff


def fasta(path: Path) -> Iterator[bytes]:
    """Each record's name and letters. Their case counts, since it marks repeats."""
    for header, letters in split_fasta(read_bytes(path)):
        yield header.partition(" ")[0].encode()
        yield letters


def genes(path: Path) -> Iterator[bytes]:
    """The CDS rows of GFF3, as each transcript's record, strand and exons, in sorted order."""
    exons = defaultdict(list)
    for number, row in enumerate(read_gff(path)):
        if row.kind == "CDS":
            attributes = row.parse_attributes()
            transcript = attributes.get("Parent") or attributes.get("ID") or number
            exons[row.record.encode(), row.strand.encode(), transcript].append((row.start, row.end))
    yield from sorted(repr((key[:2], sorted(spans))).encode() for key, spans in exons.items())


def sorted_columns(columns: Sequence[int], path: Path) -> Iterator[bytes]:
    """Some columns of a tab-separated file, by their indices, with the rows in sorted order."""
    rows = (line.split(b"\t") for line in lines(path) if not line.startswith(b"#"))
    yield from sorted(b"\t".join(row[column] for column in columns) for row in rows)


def named_columns(names: Sequence[str], path: Path) -> Iterator[bytes]:
    """Those of these columns that a CSV file has, whatever the spelling of their numbers."""
    import pandas as pd

    table = pd.read_csv(path, usecols=lambda name: name in names)
    kept = table[[name for name in names if name in table]]
    yield kept.to_csv(index=False, float_format="%.12g", lineterminator="\n").encode()


def conllu(path: Path) -> Iterator[bytes]:
    """The text, and each word's tags and spacing, without lemmas or trees."""
    for line in read_bytes(path).splitlines():
        if line.startswith(b"# text = "):
            yield line
        elif line and not line.startswith(b"#"):
            number, form, _, upos, xpos, features, *_, misc = line.split(b"\t")
            if b"." not in number:  # Empty nodes belong to the enhanced trees.
                is_joined = b"SpaceAfter=No" in misc
                yield b"\t".join([number, form, upos, xpos, features, b"%d" % is_joined])


def sentences(path: Path) -> Iterator[bytes]:
    """Each sentence of a file with a token a line, however many empty lines follow it."""
    return filter(None, re.split(rb"\n\n+", b"\n".join(read_bytes(path).splitlines()).strip()))


def lines(path: Path) -> Iterator[bytes]:
    return filter(bytes.strip, read_bytes(path).splitlines())


def require(count: int, noun: str, split: Callable[[Path], Iterator[bytes]], path: Path) -> None:
    """Refuse a file in which `split` finds too little, as it does if the source was cut short."""
    if (found := sum(1 for _ in split(path))) < count:
        raise ValueError(f"it has {found:,} {noun}, fewer than {count:,}")


def tar_members(path: Path) -> Iterator[bytes]:
    files = read_tar(path, re.compile(""))
    for name in sorted(files):
        yield name.encode()
        yield files[name]
