"""Many short texts in one string of bytes, which takes a third of the memory of a list."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

BLOCK_ROWS = 20_000
BLOCK_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `k` starts at `bounds[k]`, and ends in a line break. It may hold further ones."""

    data: bytes
    bounds: NDArray[np.int64]

    @classmethod
    def of_lines(cls, data: bytes) -> Self:
        codes = np.frombuffer(data, np.uint8)
        ends = (
            np.flatnonzero(codes[start : start + BLOCK_BYTES] == ord("\n")) + start + 1
            for start in range(0, len(data), BLOCK_BYTES)
        )
        return cls(data, np.concatenate([np.zeros(1, np.int64), *ends]))

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        data, sizes, rest = io.BytesIO(), [np.zeros(1, np.int64)], iter(texts)
        while block := [f"{text}\n".encode() for text in islice(rest, BLOCK_ROWS)]:
            data.writelines(block)
            sizes.append(np.fromiter(map(len, block), np.int64))
        return cls(data.getvalue(), np.concatenate(sizes).cumsum())

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, row: int) -> str:
        return self.data[self.bounds[row] : self.bounds[row + 1] - 1].decode()

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(texts for _, texts in self.blocks())

    @property
    def n_blocks(self) -> int:
        return len(range(0, len(self), BLOCK_ROWS))

    def blocks(self) -> Iterator[tuple[slice, list[str]]]:
        for start in range(0, len(self), BLOCK_ROWS):
            stop = min(start + BLOCK_ROWS, len(self))
            texts = self.data[self.bounds[start] : self.bounds[stop] - 1].decode().split("\n")
            if len(texts) > stop - start:
                texts = [self[row] for row in range(start, stop)]
            yield slice(start, stop), texts

    def between(self, start: int, stop: int) -> Self:
        bounds = self.bounds[start : stop + 1]
        return type(self)(self.data[bounds[0] : bounds[-1]], bounds - bounds[0])

    def at(self, kept: NDArray[np.intp]) -> Self:
        """The rows at these places, which rise."""
        if len(kept) and kept[-1] - kept[0] == len(kept) - 1:
            return self.between(kept[0], kept[-1] + 1)
        is_kept = np.zeros(len(self), bool)
        is_kept[kept] = True
        return self.of(compress(self, is_kept.tolist()))
