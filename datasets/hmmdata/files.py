"""Reading and writing that the converters share.

Every command imports the converters, so slow libraries are imported only where they are used.
"""

import gzip
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from re import Pattern
from typing import IO, Any

LINE_BASES = 70


def write_gzip(target: Path, content: bytes) -> None:
    """Write gzip without a time stamp, so that the same content gives the same file."""
    target.write_bytes(gzip.compress(content, compresslevel=6, mtime=0))


def read_bytes(path: Path) -> bytes:
    """Return a file's content, decompressed if need be."""
    from xopen import xopen

    with xopen(path, "rb", threads=0) as file:
        return file.read()


def format_fasta(name: str, bases: bytes) -> bytes:
    lines = [bases[start : start + LINE_BASES] for start in range(0, len(bases), LINE_BASES)]
    return b"\n".join([f">{name}".encode(), *lines, b""])


def split_fasta(content: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each record's header and its letters."""
    if not content.startswith(b">"):
        raise ValueError("not FASTA")
    for record in content[1:].split(b"\n>"):
        header, _, lines = record.partition(b"\n")
        yield header.decode().strip(), lines.translate(None, b" \r\n")


def format_rows(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def read_tar(path: Path | IO[bytes], wanted: Pattern[str]) -> dict[str, bytes]:
    """Return the content of the files in whose names `wanted` is found."""
    import tarfile

    try:
        with (
            tarfile.open(path) if isinstance(path, Path) else tarfile.open(fileobj=path) as archive
        ):
            members = (member for member in archive if member.isfile())
            files = ((m.name, archive.extractfile(m)) for m in members if wanted.search(m.name))
            return {name: file.read() for name, file in files if file}
    except tarfile.TarError as error:
        raise ValueError("not a whole tar archive") from error


def read_deb(path: Path, wanted: Pattern[str]) -> dict[str, bytes]:
    """Like `read_tar`, for a Debian package: an ar archive whose last member is the files' tar."""
    with path.open("rb") as file:
        is_ar = file.read(8) == b"!<arch>\n"
        while is_ar and (header := file.read(60)):
            if header.startswith(b"data.tar"):
                return read_tar(io.BytesIO(file.read()), wanted)
            size = int(header[48:58])
            file.seek(file.tell() + size + size % 2)
    raise ValueError("not a whole Debian package")


def read_zip(path: Path, wanted: Pattern[str]) -> dict[str, bytes]:
    """Return the content of the files in whose names `wanted` is found."""
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(path) as archive:
            names = (member.filename for member in archive.infolist() if not member.is_dir())
            return {name: archive.read(name) for name in names if wanted.search(name)}
    except BadZipFile as error:
        raise ValueError("not a whole zip archive") from error


def read_r_object(path: Path, name: str, **classes: Callable[[Any, Any], Any]) -> Any:
    """Return one object of a file that R's `save` wrote. No code in it is run.

    Each of `classes` makes an object of that class of R's from its values and its attributes.
    """
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):  # About encodings, and classes of R's.
            parsed = rdata.parser.parse_data(path.read_bytes())
            known: Any = {**rdata.conversion.DEFAULT_CLASS_MAP, **classes}
            return rdata.conversion.convert(parsed, constructor_dict=known)[name]
    except Exception as error:  # The parser and each decompressor have errors of their own.
        raise ValueError(f"not R's {name} ({error!r})") from error
