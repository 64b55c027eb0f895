"""The kernel cache: where it lies, and that damage to it costs one recompile."""

import os
import runpy
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numba
import pytest

from hmmcore import kernel
from hmmcore.kernels import jit, numba_hooks
from hmmcore.kernels.caching import processors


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


def test_a_kernel_that_was_waited_for_is_loaded_and_not_compiled(cache_folder, monkeypatch):
    def compile_elsewhere(name, signature):
        numba_hooks.wait_before_compiling(None)
        make_kernel().compile(signature)
        return name == f"{__name__}.double"

    monkeypatch.setattr(numba_hooks._TolerantCache, "wait_for_entry", compile_elsewhere)
    double = make_kernel()
    assert double(2) == 4
    assert not double.stats.cache_misses


def test_compiling_leaves_numbas_own_typing_in_place(cache_folder):
    original = numba.types.BaseFunction.get_call_type
    assert [make_kernel()(x) for x in (2, 0.25)] == [4, 0.5]
    assert numba.types.BaseFunction.get_call_type is original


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


TRIPLE = """
import sys
from hmmcore import kernel
from hmmcore.kernels import numba_hooks

@kernel
def triple(x):
    return 3 * x

if sys.argv[1:] == ["--build"]:
    numba_hooks.start_prebuilding()
    triple(1)
"""


def test_prebuilt_code_serves_another_processor_where_nothing_can_be_written(tmp_path, monkeypatch):
    (source := tmp_path / "own.py").write_text(TRIPLE)
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    monkeypatch.setenv("PYTHONPATH", str(jit._ENGINE.parents[1]), prepend=os.pathsep)
    subprocess.run([sys.executable, source, "--build"], env=os.environ | target, check=True)

    def refuse(*_):
        raise PermissionError("read-only")

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    monkeypatch.setattr(jit, "_make_private_folder", refuse)

    def count_misses(value):
        jit._hash_sources.cache_clear()
        triple = runpy.run_path(str(source))["triple"]
        assert triple(value) == 3 * value
        return len(triple.stats.cache_misses)

    assert (count_misses(2), count_misses(2.5)) == (0, 1)
    source.write_text(TRIPLE + "# changed")
    assert count_misses(2) == 1


@pytest.mark.skipif("x86-64-v3" not in processors.LEVELS, reason="the classes of x86-64")
def test_no_code_is_chosen_that_the_processor_cannot_run():
    nehalem = "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"
    haswell = nehalem + ",+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"
    knights_landing = haswell + ",+avx512cd,+avx512f,-avx512bw,-avx512dq,-avx512vl"
    best = [processors.list_usable_levels(f)[0] for f in ("", nehalem, haswell, knights_landing)]
    assert best == ["generic", "x86-64-v2", "x86-64-v3", "x86-64-v3"]


def test_a_change_in_another_folders_inlined_function_is_noticed(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
    (tmp_path / "b/caller.py").write_text(
        f"import runpy, hmmcore\nstep = runpy.run_path({str(tmp_path / 'a/callee.py')!r})['step']\n"
        "@hmmcore.kernel\ndef run(x): return step(x)"
    )
    names = set()
    for amount in 1, 2:
        callee = f"import hmmcore\n@hmmcore.inlined\ndef step(x): return x + {amount}"
        (tmp_path / "a/callee.py").write_text(callee)
        jit._hash_sources.cache_clear()
        names.add(runpy.run_path(str(tmp_path / "b/caller.py"))["run"].py_func.__qualname__)
    assert len(names) == 2
