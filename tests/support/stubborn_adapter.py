"""An adapter whose second result never comes, in each of the ways that can hold up a signal."""

import ctypes
import hashlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from hmmapps import Adapter, track, warn
from hmmapps.console.progress import count_iteration


def _announce():
    os.write(sys.stdout.fileno(), b"stuck\n")


def in_python():
    _announce()
    time.sleep(600)


def in_compiled_code():
    """Like a kernel, this releases the GIL and does not check for signals."""
    _announce()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)


def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(in_compiled_code).result()


def in_a_callback():
    """As when LLVM calls numba back: the exception is lost, and something else then fails."""
    ctypes.CFUNCTYPE(None)(in_python)()
    raise RuntimeError("no compiled object yet")


def until_told():
    for _ in track(range(4), "steps"):
        count_iteration()
        os.read(sys.stdin.fileno(), 1)
        warn("a step is done")


class Stubborn(Adapter):
    name = "stubborn"
    summary = "Call the functions that the input names."

    def read(self, source):
        with source.open() as file:
            for line in file:
                yield from line.split()

    def default_model(self):
        return None

    def predict(self, model, item):
        return "done" if item == "first" else globals()[item]()

    def fit(self, items, labels):
        return [self.predict(None, item) for item in items]

    def score(self, model, items, labels):
        return {"items": len(self.fit(items, labels))}

    def pack(self, model):
        return {}

    def writers(self):
        return {".txt": lambda results, file: file.writelines(f"{each}\n" for each in results)}


adapter = Stubborn()
