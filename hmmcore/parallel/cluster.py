"""The entry to distributed execution. Dask is imported only once a client or address is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from hmmcore.errors import ClusterError

if TYPE_CHECKING:
    from distributed import Client

    from hmmcore.parallel.dispatch import Cluster
    from hmmcore.parallel.serialisation import Serialised

current_cluster: "ContextVar[Cluster | None]" = ContextVar("cluster", default=None)
"""The cluster of the innermost `on_cluster` block."""


@contextmanager
def on_cluster(client: "Client | str | None") -> Iterator["Cluster | None"]:
    """Run the fits inside this `with` block on a Dask cluster.

    The workers release the data that they were sent when the block ends.

    Args:
        client: A `distributed.Client`, which stays open, or the address of a scheduler. None
            changes nothing.

    Raises:
        ClusterError: If Dask is missing, or the cluster is unreachable or has other versions of
            the packages.
    """
    if client is None:
        yield current_cluster.get()
        return
    try:
        from hmmcore.parallel.connection import connect
        from hmmcore.parallel.dispatch import Cluster
    except ImportError as error:
        raise ClusterError(
            f"a cluster needs Dask ({error}); install hmmsuite with its extra `cluster`"
        ) from error
    with connect(client) as dask_client:
        cluster = Cluster(dask_client, _run_on_worker)
        token = current_cluster.set(cluster)
        try:
            yield cluster
        finally:
            current_cluster.reset(token)
            cluster.close()


def _run_on_worker(work: "Serialised", item: "Serialised") -> "Serialised":
    """Run a task with no cluster in use. A worker in the client's process would inherit one."""
    from hmmcore.parallel.serialisation import run_task

    token = current_cluster.set(None)
    try:
        return run_task(work, item)
    finally:
        current_cluster.reset(token)
