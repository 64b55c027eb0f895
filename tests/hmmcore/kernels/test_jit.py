"""The kernel cache: where it lies, and that damage to it costs one recompile."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numba
import pytest

from hmmcore import kernel
from hmmcore.kernels import jit, numba_hooks


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def make_kernel():
    """Each call gives a kernel that has loaded nothing yet, as in a new process."""

    def double(x):
        return 2 * x

    return kernel(double)


def is_compiled_for(value):
    double = make_kernel()
    result = double(value)
    assert (result, type(result)) == (2 * value, type(value))
    return bool(double.stats.cache_misses)


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "changed inside": lambda content: content[:900] + b"\xff" * 8 + content[908:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_compiled_once(cache_folder, damage):
    assert [is_compiled_for(1), is_compiled_for(1)] == [True, False]
    (path,) = cache_folder.rglob("*.nb?")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [is_compiled_for(1), is_compiled_for(1)] == [True, False]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_numbas_own_files_are_repaired_too(cache_folder, monkeypatch, pattern):
    monkeypatch.setattr(numba_hooks, "_ChecksummedFiles", lambda original: original)
    assert is_compiled_for(1)
    (path,) = cache_folder.rglob(pattern)
    path.write_bytes(b"")
    assert [is_compiled_for(1), is_compiled_for(1)] == [True, False]


def test_another_signatures_code_is_never_loaded(cache_folder):
    assert is_compiled_for(1)
    (first,) = cache_folder.rglob("*.nbc")
    assert is_compiled_for(1.5)
    (second,) = set(cache_folder.rglob("*.nbc")) - {first}
    second.write_bytes(first.read_bytes())
    assert [is_compiled_for(value) for value in (1.5, 1.5, 1)] == [True, False, False]


def test_writers_at_the_same_moment_lose_no_entry(cache_folder):
    keys, barrier = ["a", "b", "a", "c"], Barrier(4)
    stores = [make_kernel()._cache._cache_file for _ in keys]

    def save(store, key):
        barrier.wait()
        store.save(key, key * 100_000)

    with ThreadPoolExecutor(len(keys)) as pool:
        list(pool.map(save, stores, keys))
    assert [stores[0].load(key) for key in keys] == [key * 100_000 for key in keys]
    assert not list(cache_folder.rglob("*.tmp"))


def test_the_last_resort_cache_is_refused_unless_it_is_private(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = jit._make_private_folder()
    assert folder == tmp_path / f"hmmsuite-{os.getuid()}"
    folder.chmod(0o777)
    with pytest.raises(PermissionError):
        jit._make_private_folder()
    folder.rmdir()
    folder.symlink_to(tmp_path)
    with pytest.raises(PermissionError):
        jit._make_private_folder()


def test_a_kernel_with_nowhere_to_be_cached_runs_without_user_ids(monkeypatch):
    monkeypatch.delattr(os, "getuid")
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # Numba finds no folder for code without a file.
    assert kernel(namespace["double"])(2) == 4
