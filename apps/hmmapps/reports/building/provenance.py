"""What a report's figures were computed from, and with: checksums and versions."""

import hashlib
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from importlib import metadata
from io import BufferedReader
from pathlib import Path
from typing import cast

import hmmdata
from hmmapps.io.sources import PathLike, Source
from hmmapps.metrics import Metrics
from hmmapps.reports.report import Peer

ENGINE_LIBRARIES = "hmmsuite", "numpy", "numba", "scipy"


def describe_data(given: "PathLike | hmmdata.Dataset") -> Metrics:
    """Fetch a data set if need be, and give its name, its checksum and any credit."""
    if isinstance(given, hmmdata.Dataset):
        source = Source(hmmdata.fetch(given, progress=False))
        return _credit(given) | {"sha256": _checksum(source)}
    source = Source(given)
    if source.is_stdin:
        raise source.error("a report cannot be reproduced from it; name a file")
    known = hmmdata.CATALOGUE.get(source.dataset or "")
    # Of a path, only the last part is kept: the rest says where its author keeps things.
    about = _credit(known) if known else {"name": Path(given).resolve().name}
    return about | {"sha256": _checksum(source)}


def library_versions(packages: Iterable[str]) -> dict[str, str]:
    found = {name: metadata.version(name) for name in (*ENGINE_LIBRARIES, *packages)}
    return {"python": platform.python_version(), **found}


def installed_version(peer: Peer) -> str | None:
    """None if the peer is not installed."""
    if peer.program is not None:
        if shutil.which(peer.program) is None:
            return None
        answer = subprocess.run([peer.program, "--version"], capture_output=True, text=True)
        return name_and_version(peer.program, answer.stdout + answer.stderr)
    package = peer.package or "hmmsuite"
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return None


def name_and_version(program: str, answer: str) -> str:
    """From an answer to `--version`, without the words that follow the number."""
    found = re.search(r"^(.*?)\W*\bv?(\d+(?:\.\w+)+)", answer, re.MULTILINE)
    return f"{found[1].strip() or program} {found[2]}" if found else program


def _credit(dataset: hmmdata.Dataset) -> Metrics:
    return {key: getattr(dataset, key) for key in ("name", "credit", "licence", "source")}


def _checksum(source: Source) -> str:
    """Of the decompressed bytes, since two gzips of one file differ. Of a folder: its files'."""
    if not source.path.is_dir():
        with source.open_binary() as file:
            return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
    names = sorted(path.relative_to(source.path).as_posix() for path in source.path.rglob("*"))
    lines = (
        f"{_checksum(Source(source.path / name))}  {name}\n"
        for name in names
        if (source.path / name).is_file() and "/." not in f"/{name}"
    )
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
