"""Connecting to a Dask scheduler, and tracking its workers and their package versions."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client
from distributed.versions import VersionMismatchWarning

from hmmcore.errors import ClusterError, InputError

SECONDS_TO_CONNECT = 3
SECONDS_WITHOUT_WORKERS = 30
_SECONDS_BETWEEN_COUNTS = 1.0
_DASK_LOGS = ("distributed", "distributed.client")
_LOST = "the connection to the Dask scheduler is lost or closed"
# Other versions may round differently, or misread each other's pickles.
_PACKAGES = ("hmmsuite", "numpy", "numba", "scipy", "pandas", "distributed")


@contextmanager
def connect(given: Any) -> Iterator[Client]:
    """Yield a client. One that is opened from an address is closed at the end; others stay open."""
    if isinstance(given, Client):
        yield given
        return
    if not isinstance(given, str):
        raise InputError("client must be a distributed.Client, or the address of a scheduler")
    levels = {log: log.level for log in map(logging.getLogger, _DASK_LOGS)}
    for log in levels:
        log.setLevel(logging.CRITICAL + 1)  # They log errors that are handled or raised here.
    try:
        client = _open_client(given)
        try:
            yield client
        finally:
            with suppress(RuntimeError, OSError):  # Closing may fail once the scheduler has gone.
                client.close()
    finally:
        for log, level in levels.items():
            log.setLevel(level)


def _open_client(address: str) -> Client:
    host, _, port = address.rpartition(":")
    if not (host.rpartition("/")[2] and port.isdecimal() and 0 < int(port) < 2**16):
        raise ClusterError(f"{address!r} is not a scheduler's address, such as tcp://10.0.0.5:8786")
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except OSError as error:
        raise ClusterError(
            f"no Dask scheduler answers at {address}; check the address, "
            "or start one with `dask scheduler`"
        ) from error
    except Exception as error:  # An unknown protocol, no keys for TLS, a worker's address.
        raise ClusterError(f"cannot use {address} as a Dask scheduler: {error}") from error


class WorkerRegistry:
    """The current workers, which may come and go. Each has its versions checked before any work."""

    def __init__(self, client: Client) -> None:
        self._client, self._report = client, _make_version_reporter()
        self._versions = self._report()
        self._threads: dict[str, int] = {}
        self._counted_at = 0.0
        self._check_scheduler()
        self._check_versions("the scheduler", client.run_on_scheduler(self._report))
        self.count_threads()

    def count_threads(self, refresh: bool = False) -> dict[str, int]:
        """Return the number of threads by worker address. If there is no worker, wait for one."""
        begin = time.monotonic()
        if refresh or begin > self._counted_at + _SECONDS_BETWEEN_COUNTS:
            while not self._recount():
                if time.monotonic() > begin + SECONDS_WITHOUT_WORKERS:
                    address = self._client.scheduler.address
                    raise ClusterError(
                        f"the scheduler has had no worker for {SECONDS_WITHOUT_WORKERS} seconds; "
                        f"start one with `dask worker {address}`"
                    )
                time.sleep(0.2)
        return self._threads

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise ClusterError(_LOST)

    def _recount(self) -> bool:
        self._check_scheduler()
        try:
            threads = self._client.nthreads()
        except OSError as error:
            raise ClusterError(_LOST) from error
        if new := [address for address in threads if address not in self._threads]:
            reports = self._client.run(self._report, workers=new, on_error="ignore")
            for address in new:
                if address in reports:
                    self._check_versions(f"the worker at {address}", reports[address])
                else:  # It has just died.
                    del threads[address]
        self._threads, self._counted_at = threads, time.monotonic()
        return bool(threads)

    def _check_versions(self, who: str, versions: dict[str, str | None]) -> None:
        for name, ours in self._versions.items():
            if versions[name] != ours:
                theirs = f"{name} {versions[name]}" if versions[name] else f"no {name}"
                raise ClusterError(
                    f"{who} has {theirs}, but this machine has {name} {ours}; "
                    "install the same versions everywhere"
                )


def _make_version_reporter() -> Callable[[], dict[str, str | None]]:
    """A nested function is pickled as code, so it runs even where this package is missing."""

    def report() -> dict[str, str | None]:
        import sys
        from importlib.metadata import distributions

        found = {p: next((d.version for d in distributions(name=p)), None) for p in _PACKAGES}
        return {"Python": "{}.{}".format(*sys.version_info), **found}

    return report
