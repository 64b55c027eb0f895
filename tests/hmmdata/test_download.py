import gzip
import hashlib
import os
import socket
import threading
import time
from dataclasses import replace
from email.utils import formatdate
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from hmmdata import DataError, Dataset, download, fetch, list_downloads, locate
from hmmdata.files import split_fasta, write_gzip
from hmmdata.outages import give_up_on_outages

CONTENT = b">seq\n" + b"ACGT" * 50_000 + b"\n"
WRONG_ANSWERS = {"/apology": b"Try later", "/page": b"\n<!DOCTYPE html>Sign in", "/empty": b""}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.failures:
            status, retry_after = self.server.failures.pop(0)
            if status:  # or else hang up
                self.send_response(status)
                self.send_header("Retry-After", retry_after)
                self.end_headers()
            return
        if self.path == "/absent":
            self.send_error(404)
            return
        body = WRONG_ANSWERS.get(self.path, CONTENT)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:1000] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.failures = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def refusing_url():
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound_but_deaf.getsockname()[1]}/toy.fa"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HMM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HMM_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=waits.append))
    return waits


def make_dataset(url, **changes):
    dataset = Dataset(
        name="toy",
        description="",
        path="dna/toy.fa",
        source="",
        credit="",
        licence="",
        url=url,
        sha256=hashlib.sha256(CONTENT).hexdigest(),
    )
    return replace(dataset, **changes)


def compress(source, target):
    list(split_fasta(source.read_bytes()))
    write_gzip(target, source.read_bytes())


def list_files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_downloads_once_into_the_cache(server, cache, tmp_path):
    dataset = make_dataset(f"{server.url}/toy.fa")
    assert locate(dataset) is None
    assert fetch(dataset) == fetch(dataset) == cache / "dna/toy.fa"
    assert fetch(dataset).read_bytes() == CONTENT
    assert server.asked == ["/toy.fa"]
    assert list_files(tmp_path) == [cache / "dna/toy.fa"]


@pytest.mark.parametrize("progress", [True, False])
def test_progress_goes_to_standard_error(server, capsys, monkeypatch, progress):
    monkeypatch.setenv("FORCE_COLOR", "1")  # rich then treats the capture as a terminal
    monkeypatch.setenv("TERM", "xterm")
    fetch(make_dataset(f"{server.url}/toy.fa"), progress=progress)
    out, err = capsys.readouterr()
    assert out == ""
    assert ("100%" in err) == progress


def test_no_progress_is_written_to_a_pipe(server, capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    fetch(make_dataset(f"{server.url}/toy.fa"))
    assert capsys.readouterr() == ("", "")


def test_own_folder_comes_before_the_cache(server, tmp_path):
    dataset = make_dataset(f"{server.url}/toy.fa")
    fetch(dataset)
    own = tmp_path / "own/dna/toy.fa"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    assert fetch(dataset) == own


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_nothing_is_group_writable_or_hard_linked(server, cache):
    umask = os.umask(0o002)
    try:
        path = fetch(make_dataset(f"{server.url}/toy.fa"))
    finally:
        os.umask(umask)
    assert [part.stat().st_mode & 0o022 for part in (path, path.parent, cache)] == [0, 0, 0]
    assert path.stat().st_nlink == 1


def test_checksum_is_of_the_source_and_the_cache_holds_its_conversion(server):
    path = fetch(make_dataset(f"{server.url}/toy.fa", convert=compress))
    assert gzip.decompress(path.read_bytes()) == CONTENT


@pytest.mark.parametrize(
    ("path", "changes", "cause"),
    [
        ("/toy.fa", {"sha256": "0" * 64}, "checksum"),
        ("/cut", {"sha256": None}, "cut short"),
        ("/absent", {}, "answered 404"),
        ("/apology", {"sha256": None, "convert": compress}, "not FASTA"),
        ("/page", {"sha256": None}, "it is a web page"),
        ("/empty", {"sha256": None}, "it is empty"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(server, cache, path, changes, cause):
    with pytest.raises(DataError, match=cause):
        fetch(make_dataset(server.url + path, **changes))
    assert list(cache.rglob("*")) == [cache / "dna"]


@pytest.mark.parametrize("conversion", [None, compress])
def test_offline_advice_works_when_followed(refusing_url, cache, conversion):
    dataset = make_dataset(refusing_url, convert=conversion)
    with pytest.raises(DataError, match="no connection") as failure:
        fetch(dataset)
    place = cache / ("sources/toy/toy.fa" if conversion else "dna/toy.fa")
    assert refusing_url in str(failure.value)
    assert f"Save that file as {place}, or put dna/toy.fa in" in str(failure.value)
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(CONTENT)
    content = fetch(dataset).read_bytes()
    assert (gzip.decompress(content) if conversion else content) == CONTENT


def test_without_a_download_it_says_how_to_get_the_file():
    with pytest.raises(DataError, match=r"Sequence it\..*dna/toy\.fa.*HMM_DATA"):
        fetch(make_dataset(None, how_to_get="Sequence it."))


def test_an_unusable_cache_is_named(server, cache):
    cache.write_text("a file in the way")
    with pytest.raises(DataError, match=r"cannot write.*HMM_CACHE"):
        fetch(make_dataset(f"{server.url}/toy.fa"))


def test_passing_failures_are_retried_after_the_wait_that_the_server_asks(server, waits):
    server.failures = [(429, "7"), (503, formatdate(time.time() + 60, usegmt=True)), (None, "")]
    assert fetch(make_dataset(f"{server.url}/toy.fa")).read_bytes() == CONTENT
    assert waits == [7, pytest.approx(60, abs=30), 16]


@pytest.mark.parametrize(
    ("failures", "n_requests", "cause"),
    [
        ([(500, "soon")] * 9, 4, "answered 500"),
        ([(403, "")], 1, "answered 403"),
        ([(429, "3600")], 1, "a wait of 3,600 seconds"),
    ],
)
def test_retries_end(server, failures, n_requests, cause):
    server.failures = list(failures)
    with pytest.raises(DataError, match=cause):
        fetch(make_dataset(f"{server.url}/toy.fa"))
    assert len(server.asked) == n_requests


def test_a_run_gives_up_on_a_server_that_stays_busy_but_not_on_one_that_lacks_a_file(server):
    dataset = make_dataset(f"{server.url}/toy.fa")
    server.failures = [(404, "")] * 3 + [(429, "3600")] * 2
    with give_up_on_outages():
        for status in [404] * 3 + [429] * 4:
            with pytest.raises(DataError, match=f"answered {status}"):
                fetch(dataset)
    assert len(server.asked) == 5
    assert fetch(dataset).read_bytes() == CONTENT


def test_being_offline_is_reported_at_once(refusing_url, waits):
    with pytest.raises(DataError, match="no connection"):
        fetch(make_dataset(refusing_url))
    assert not waits


def test_sets_made_from_one_download_share_it(mirror):
    def cut(length, source, target):
        target.write_bytes(source.read_bytes()[:length])

    whole = make_dataset("https://example.org/a b/toy.fa?v=1")
    short, long = (
        make_dataset(None, path=str(n), sha256=None, made_from=(whole,), convert=partial(cut, n))
        for n in (4, 9)
    )
    assert list_downloads([short, long, "sample-dna"]) == [whole]
    assert mirror.convert(short, CONTENT) == b">seq"
    assert list_downloads([short, long]) == []
    assert fetch(long).read_bytes() == b">seq\nACGT"
    assert mirror.asked == ["example.org/a b/toy.fa?v=1"]


def test_a_failed_conversion_deletes_only_what_it_has_just_downloaded(server, cache):
    def refuse(*_):
        raise ValueError("it lacks its end")

    shared = [
        make_dataset(f"{server.url}/{name}", path=f"sources/{name}", sha256=None)
        for name in ("downloaded", "by-hand")
    ]
    by_hand = cache / "sources/by-hand"
    by_hand.parent.mkdir(parents=True)
    by_hand.write_text("mine")
    with pytest.raises(DataError, match="lacks its end") as failure:
        fetch(make_dataset(None, sha256=None, made_from=tuple(shared), convert=refuse))
    assert str(failure.value).endswith(f"For a new download, delete {by_hand}")
    assert server.asked == ["/downloaded"]
    assert list_files(cache) == [by_hand]
    assert by_hand.read_text() == "mine"
