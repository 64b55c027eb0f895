"""Turn a source's file into the form that the catalogue keeps."""

import gzip
from pathlib import Path

CHRX_BASES = 20_000_000


def compress(source: Path, target: Path) -> None:
    write_gzip(target, source.read_bytes())


def compress_fasta(source: Path, target: Path) -> None:
    # Such sources have no checksum, and may answer a request with a page of errors.
    content = source.read_bytes()
    if not content.startswith(b">"):
        raise ValueError("not FASTA")
    write_gzip(target, content)


def start_of_chrx(source: Path, target: Path) -> None:
    """The first bases of UCSC's chrX.fa.gz, without its lower-case masking."""
    with gzip.open(source) as file:
        file.readline()
        bases = b"".join(file.read(2 * CHRX_BASES).split())[:CHRX_BASES].upper()
    if len(bases) < CHRX_BASES:
        raise ValueError(f"only {len(bases):,} bases")
    write_gzip(target, fasta("chrX", bases))


def islands_in_start_of_chrx(source: Path, target: Path) -> None:
    """BED from UCSC's cpgIslandExt table, whose first column is an index of its own."""
    with gzip.open(source, "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    islands = sorted(
        (int(start), int(end), name.replace(" ", ""))
        for _, chromosome, start, end, name, *_ in rows
        if chromosome == "chrX" and int(end) <= CHRX_BASES
    )
    bed = "".join(f"chrX\t{start}\t{end}\t{name}\n" for start, end, name in islands)
    write_gzip(target, bed.encode())


def tokens_and_entities(source: Path, target: Path) -> None:
    """The second and third columns of a Universal NER file, without its comments."""
    with source.open(encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t")[1:3] for line in file if not line.startswith("#")]
    write_gzip(target, "".join("\t".join(row) + "\n" for row in rows).encode())


def fasta(name: str, bases: bytes, width: int = 70) -> bytes:
    lines = [bases[start : start + width] for start in range(0, len(bases), width)]
    return b"\n".join([f">{name}".encode(), *lines, b""])


def write_gzip(target: Path, content: bytes) -> None:
    """No time stamp, so that the same content gives the same file."""
    target.write_bytes(gzip.compress(content, compresslevel=6, mtime=0))
