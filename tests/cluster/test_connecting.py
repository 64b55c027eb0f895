"""An unusable cluster gives a one-line error, and Dask is imported only for a cluster."""

import logging
import subprocess
import sys
import threading
import types

import pytest

from clusters import Processes, closed_port
from hmmcore import ClusterError, InputError, on_cluster
from hmmcore.parallel import connection
from shell import refusal

LABEL = ["cpg", "label", "sample-dna", "--quiet"]


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_an_unreachable_scheduler():
    with closed_port() as address:
        done = run_python(
            "from hmmapps.cli import main; exit(main())", *LABEL, "--scheduler", address
        )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"no Dask scheduler answers at {address}" in done.stderr


@pytest.mark.parametrize("address", ["", "8786", ":8786", "tcp://:1", "127.0.0.1", "a:b"])
def test_an_invalid_address(address):
    assert "is not a scheduler's address" in refusal(*LABEL, "--scheduler", address)


def test_an_invalid_client():
    with pytest.raises(InputError, match="client must be"), on_cluster(4):
        pass


def test_without_dask():
    code = (
        "import sys; sys.modules['distributed'] = None; from hmmapps.cli import main; exit(main())"
    )
    with closed_port() as address:
        done = run_python(code, *LABEL, "--scheduler", address)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "its extra `cluster`" in done.stderr


def test_dask_is_not_imported_unasked():
    done = run_python(
        "import sys, hmmcore; from hmmapps.genome.cpg import adapter;"
        "adapter.label('sample-dna', model=adapter.train('sample-dna'));"
        "hmmcore.fit([0.0, 1, 5, 6], hmmcore.Gaussian, 2);"
        "print({'dask', 'distributed', 'cloudpickle'} & set(sys.modules))"
    )
    assert done.stdout == "set()\n", done.stderr


def test_a_worker_with_another_version(client, address, tmp_path):
    (info := tmp_path / "hmmsuite-0.0.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: hmmsuite\nVersion: 0.0.1\n")
    odd, folder = max(client.nthreads()), str(tmp_path)
    client.run(lambda: sys.path.insert(0, folder), workers=[odd])
    try:
        line = refusal(*LABEL, "--scheduler", address)
    finally:
        client.run(lambda: sys.path.remove(folder), workers=[odd])
    assert f"the worker at {odd} has hmmsuite 0.0.1, but this machine has hmmsuite" in line


def test_work_that_cannot_be_serialised(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", module := types.ModuleType("only_here"))
    exec("def work(item): pass", vars(module))
    with on_cluster(client) as cluster:
        with pytest.raises(ClusterError, match="No module named 'only_here'"):
            list(cluster.map(module.work, [1]))
        with pytest.raises(ClusterError, match="cannot be sent"):
            list(cluster.map(str, [threading.Lock()]))


def test_a_scheduler_without_workers_and_one_that_dies(tmp_path, monkeypatch, caplog):
    processes = Processes(tmp_path)
    try:
        with processes.client() as client:
            address = client.scheduler.address
            monkeypatch.setattr(connection, "SECONDS_WITHOUT_WORKERS", 0)
            assert f"`dask worker {address}`" in refusal(*LABEL, "--scheduler", address)
            processes.ensure_workers(1)
            client.wait_for_workers(1, timeout=60)
        with on_cluster(address) as cluster:
            results = cluster.map(str, range(1000))
            assert next(results) == "0"
            monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [caplog.handler])
            processes.scheduler.kill()
            with pytest.raises(ClusterError, match="connection to the Dask scheduler is lost"):
                list(results)
        assert not [line for line in caplog.messages if "reconnect" in line]
    finally:
        processes.stop()
