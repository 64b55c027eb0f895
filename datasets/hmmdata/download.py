"""Downloads a data set, verifies and converts it, and moves it into the cache atomically."""

import os
import re
import time
import zlib
from contextlib import ExitStack, suppress
from gzip import BadGzipFile
from lzma import LZMAError
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pooch
import requests
from rich.console import Console
from rich.progress import DownloadColumn, Progress
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError

from hmmdata.dataset import DataError, Dataset
from hmmdata.outages import OutageError, watch_server

CONNECT_TIMEOUT = 5  # seconds
READ_TIMEOUT = 30
RETRY_WAITS = 1, 4, 16  # unless the server asks for another
MAX_WAIT = 120
TRANSIENT_STATUSES = 408, 429, 500, 502, 503, 504
WEB_PAGE = re.compile(rb"(?i)\s*<(!doctype html|html|head)")


def download(
    dataset: Dataset, inputs: list[Path], fresh: set[Path], cache: Path, progress: bool
) -> Path:
    """Make a data set's file from its download, if it has one, and from `inputs`.

    Only the `fresh` inputs, which were fetched just now, may be deleted: any other may be a user's.
    """
    target = cache / dataset.path
    if not (dataset.url or inputs):
        raise DataError(
            f"{dataset.name} has no direct download. {dataset.how_to_get} "
            f"Save it as {target}, {_offer_own_copy(dataset)}"
        )
    # A file that needs converting is saved by hand under sources/, not at the target.
    source_name = Path(urlsplit(dataset.url or "").path).name
    by_hand = cache / "sources" / dataset.name / source_name if dataset.convert else target
    unverified = _find_unverified(dataset, inputs, cache)
    disposable = {path: url for path, url in unverified.items() if path in fresh}
    try:
        _make_folder(target.parent)
        with TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
            if dataset.url is None:
                sources, origin = inputs, disposable.get(inputs[0], str(inputs[0]))
                origin += " or another of its sources" * (len(inputs) > 1)
            elif by_hand.is_file():
                sources, origin = [by_hand, *inputs], str(by_hand)
            else:
                sources, origin = [Path(scratch, "source"), *inputs], dataset.url
                with watch_server(urlsplit(dataset.url).netloc):
                    _ask_server(dataset, redirect(dataset.url), sources[0], by_hand, progress)
            try:
                ready = _check_and_convert(dataset, sources, origin, Path(scratch, "converted"))
            except DataError as error:
                for path in disposable:
                    path.unlink(missing_ok=True)
                if kept := ", ".join(str(path) for path in unverified if path not in fresh):
                    raise DataError(f"{error}. For a new download, delete {kept}") from error
                raise
            ready.chmod(0o644)  # NLTK refuses data that others may write to
            ready.replace(target)
    except OSError as error:
        raise DataError(
            f"{dataset.name}: cannot write to {target.parent} ({error.strerror}). "
            f"Set HMM_CACHE to another folder, {_offer_own_copy(dataset)}"
        ) from error
    return target


def redirect(url: str) -> str:
    """Return MIRROR/HOST/PATH in place of https://HOST/PATH, if `HMM_MIRROR` names a mirror."""
    mirror = os.environ.get("HMM_MIRROR")
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url


def _offer_own_copy(dataset: Dataset) -> str:
    return f"or put {dataset.path} in the folder named by HMM_DATA"


def _find_unverified(dataset: Dataset, inputs: list[Path], cache: Path) -> dict[Path, str]:
    """Return the shared downloads that no checksum vouches for, with their addresses.

    One may be sound in form and yet lack its end. While it is there, every later try fails too.
    """
    return {
        path: source.url
        for source, path in zip(dataset.made_from, inputs, strict=True)
        if source.url and not source.sha256 and path.is_relative_to(cache / "sources")
    }


def _ask_server(dataset: Dataset, url: str, target: Path, by_hand: Path, progress: bool) -> None:
    try:
        if dataset.client:
            dataset.client(target)
        else:
            _transfer(dataset.name, url, target, progress)
    except requests.RequestException as error:
        status = getattr(error.response, "status_code", None)
        if dataset.if_not_found and status == 404:
            raise DataError(f"{dataset.name}: {dataset.if_not_found}") from error
        raise (OutageError if status in (None, *TRANSIENT_STATUSES) else DataError)(
            f"{dataset.name}: cannot download {url} ({_describe_error(error)}). "
            f"Save that file as {by_hand}, {_offer_own_copy(dataset)}"
        ) from error


class _ProgressBar:
    """A rich progress bar, behind the interface that pooch expects."""

    def __init__(self, display: Progress, name: str) -> None:
        self.display, self.task = display, display.add_task(f"downloading {name}", total=None)
        self.total = 0  # pooch sets it

    def update(self, n_bytes: int) -> None:
        self.display.update(self.task, total=self.total or None, advance=n_bytes)

    def reset(self) -> None:
        self.display.reset(self.task)

    def close(self) -> None:
        pass


def _transfer(name: str, url: str, target: Path, progress: bool) -> None:
    console, bar = Console(stderr=True), None
    with ExitStack() as stack:
        if progress and (console.is_interactive or console.is_jupyter):
            columns = *Progress.get_default_columns(), DownloadColumn()
            display = Progress(*columns, console=console, transient=True, redirect_stdout=False)
            bar = _ProgressBar(stack.enter_context(display), name)
            console.show_cursor()  # or Ctrl-Z would leave the shell without one
        timeout = CONNECT_TIMEOUT, READ_TIMEOUT
        transfer = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=timeout)
        for usual_wait in RETRY_WAITS:
            try:
                transfer(url, target, None)
                return
            except requests.RequestException as error:
                wait = read_retry_after(error.response) or usual_wait
                if not _is_transient(error) or wait > MAX_WAIT:
                    raise
            time.sleep(wait)
            if bar is not None:
                bar.reset()
        transfer(url, target, None)


def _is_transient(error: requests.RequestException) -> bool:
    """A failure to connect at all is not retried, so that being offline is reported at once."""
    if error.response is not None:
        return error.response.status_code in TRANSIENT_STATUSES
    broken = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError
    return isinstance(error, broken) and not any(isinstance(e, MaxRetryError) for e in error.args)


def read_retry_after(response: requests.Response | None) -> float | None:
    """Return the seconds that the server asks us to wait, whether it gives those or a date."""
    if response is not None and (header := response.headers.get("Retry-After")):
        with suppress(InvalidHeader):
            return Retry().parse_retry_after(header)
    return None


def _check_and_convert(dataset: Dataset, sources: list[Path], origin: str, converted: Path) -> Path:
    try:
        _refuse_error_page(sources[0], dataset)
        if dataset.sha256 and (found := pooch.file_hash(str(sources[0]))) != dataset.sha256:
            raise ValueError(f"its SHA-256 checksum is {found}, not {dataset.sha256}")
        if dataset.convert:
            dataset.convert(*sources, converted)
        ready = converted if dataset.convert else sources[0]
        if dataset.check:
            dataset.check(ready)
    except DataError as error:  # The download is sound, but lacks what was asked for.
        raise DataError(f"{dataset.name}: {error}") from error
    except (ValueError, LookupError, EOFError, BadGzipFile, LZMAError, zlib.error) as error:
        cause = " ".join(str(error).split())  # Some parsers explain themselves in several lines.
        raise DataError(f"{dataset.name}: {origin} is damaged or has changed: {cause}") from error
    return ready


def _refuse_error_page(source: Path, dataset: Dataset) -> None:
    """Proxies and busy servers answer with a web page or with nothing, and call it success."""
    with source.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise ValueError("it is empty")
    is_page_wanted = any(n.endswith((".html", ".htm")) for n in (dataset.path, dataset.url or ""))
    if WEB_PAGE.match(start) and not is_page_wanted:
        raise ValueError("it is a web page")


def _make_folder(folder: Path) -> None:
    """Like mkdir -p, but not group-writable at any level, whatever the umask."""
    for level in [*reversed(folder.parents), folder]:
        if not level.is_dir():
            level.mkdir(mode=0o755, exist_ok=True)


def _describe_error(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        wait = read_retry_after(error.response)
        advice = f", and asks for a wait of {wait:,.0f} seconds" if wait else ""
        return f"the server answered {error.response.status_code}{advice}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    return str(error)
