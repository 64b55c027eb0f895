"""Open a genome file as text, unless it is a bgzip archive that was cut short."""

import os
from contextlib import AbstractContextManager
from typing import TextIO

from hmmapps import Source

# The empty block that ends a whole archive. Its bytes 0-3 and 12-15 are those of any block.
_LAST_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def opened(source: Source) -> AbstractContextManager[TextIO]:
    """A bgzip that is stopped leaves whole blocks, which gzip takes for a whole file."""
    if not source.is_stdin and source.path.is_file() and os.access(source.path, os.R_OK):
        with source.path.open("rb") as file:
            head = file.read(16)
            file.seek(max(source.path.stat().st_size - len(_LAST_BLOCK), 0))
            is_bgzip = (head[:4], head[12:]) == (_LAST_BLOCK[:4], _LAST_BLOCK[12:16])
            if is_bgzip and file.read() != _LAST_BLOCK:
                raise source.error("the bgzip data has no end marker; the file is truncated")
    return source.open()
