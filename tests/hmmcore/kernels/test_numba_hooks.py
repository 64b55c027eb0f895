"""Without one of numba's private hooks, or without its compiler, the engine still imports."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
HOOKS = [
    "_cache",
    "_cache_file",
    "_final_module",
    "_get_module_for_linking",
    "_index_path",
    "_load_overload",
    "_nrt",
    "_optimize_final_module",
    "Compiler",
    "CPUTargetOptions",
    "func_id",
    "forceinline",
    "get_call_template",
    "get_call_type",
    "no_cfunc_wrapper",
    "no_cpython_wrapper",
]


def run_python(*arguments, **variables):
    path = os.pathsep.join([str(ROOT), *sys.path])
    environment = os.environ | variables | {"PYTHONPATH": path}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("hook", HOOKS)
def test_a_renamed_hook_changes_no_result_and_keeps_the_cache(hook, tmp_path):
    script = ROOT / "tests" / "support" / "renamed_numba.py"
    outputs = [run_python(script, hook, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert outputs == ["compiling\n64.0\n", "64.0\n"]


WITHOUT_JIT = """
import importlib, pkgutil, numpy as np, hmmcore

for module in pkgutil.walk_packages(hmmcore.__path__, "hmmcore."):
    if module.name.startswith(("hmmcore.kernels", "hmmcore.models")):
        importlib.import_module(module.name)
print(hmmcore.Segments([9], [2], [5], [0], np.zeros((2, 2, 1))).viterbi([1.0]).states)
model = hmmcore.HMM([1.0], [[1.0]], hmmcore.Gaussian([0.0], [1.0]))
for method in model.log_likelihood, model.smooth:
    try:
        method(np.zeros(5))
    except RuntimeError as error:
        print(error)
"""


def test_without_the_compiler_plain_kernels_run_and_vector_kernels_say_why_not():
    segments, *errors = run_python("-c", WITHOUT_JIT, NUMBA_DISABLE_JIT="1").splitlines()
    assert segments == "[0]"
    assert ["unset NUMBA_DISABLE_JIT" in error for error in errors] == [True, True]
