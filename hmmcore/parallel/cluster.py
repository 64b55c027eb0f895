"""Work on a Dask cluster. Dask is imported only once a client or an address is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from hmmcore.errors import ClusterError

if TYPE_CHECKING:
    from hmmcore.parallel.dispatch import Cluster

in_use: "ContextVar[Cluster | None]" = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(client: Any) -> Iterator["Cluster | None"]:
    """Spread the fits in this block over a `distributed.Client`, or the scheduler at an address.

    None changes nothing. The workers forget what they were sent when the block ends.
    """
    if client is None:
        yield in_use.get()
        return
    try:
        from hmmcore.parallel.connection import connected
        from hmmcore.parallel.dispatch import Cluster
    except ImportError as error:
        raise ClusterError(
            f"a cluster needs Dask ({error}); install hmmsuite with its extra `cluster`"
        ) from error
    with connected(client) as dask_client:
        cluster = Cluster(dask_client)
        token = in_use.set(cluster)
        try:
            yield cluster
        finally:
            in_use.reset(token)
            cluster.close()
