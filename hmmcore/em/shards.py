"""A batch in shards of whole sequences, which stay on a cluster's workers from pass to pass."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from hmmcore.arrays import make_read_only
from hmmcore.data.sequences import Batch
from hmmcore.parallel.cluster import current_cluster

Result = TypeVar("Result")

_SHARD_BYTES = 2**26


def map_shards(work: Callable[[Batch], Result], batch: Batch) -> Iterator[Result]:
    """Apply `work` to each shard, in order. Without a cluster, the batch is the only shard."""
    cluster = current_cluster.get()
    if cluster is not None:

        def send_shards() -> list[Any]:
            rounds = batch.values.nbytes // (cluster.n_threads * _SHARD_BYTES) + 1
            cuts = _find_cuts(batch, max(2, rounds * cluster.n_threads))
            shards = map(partial(_take_shard, batch), pairwise(cuts))
            return list(map(cluster.keep, shards)) if len(cuts) > 2 else []

        if shards := cluster.cache_for(batch, send_shards):
            return cluster.map(work, shards)
    return iter([work(batch)])


def _find_cuts(batch: Batch, count: int) -> list[int]:
    """Return the first sequence of each of about `count` equal, nonempty shards, and the end."""
    bounds = batch.bounds
    targets = np.linspace(0, bounds[-1], count + 1)[1:-1]
    nearest = ((bounds[:-1] + bounds[1:]) / 2).searchsorted(targets)
    steps = np.setdiff1d(bounds[nearest], (0, bounds[-1]))
    return [0, *bounds.searchsorted(steps).tolist(), len(bounds) - 1]


def _take_shard(batch: Batch, cut: tuple[int, int]) -> Batch:
    first, last = cut
    steps = slice(batch.bounds[first], batch.bounds[last])

    def take(values: Any, rows: slice) -> Any:
        return None if values is None else make_read_only(values[rows])

    return replace(
        batch,
        values=take(batch.values, steps),
        bounds=batch.bounds[first : last + 1] - steps.start,
        given=None,
        weights=take(batch.weights, slice(first, last)),
        labels=take(batch.labels, steps),
        original_indices=np.arange(first, last)
        if batch.original_indices is None
        else batch.original_indices[first:last],
        inputs=take(batch.inputs, steps),
    )
