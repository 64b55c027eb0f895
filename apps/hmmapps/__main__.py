"""The `hmm` command as a process of its own."""

import gc
import sys

from hmmapps import light_imports
from hmmapps.console import signals as stopping

# Streaming holds thousands of small objects at a time. At Python's usual threshold they set off
# collections that walk all of numba's objects, which took a fifth of the tagger's time.
# Start-up alone makes over 200,000.
OBJECTS_BETWEEN_COLLECTIONS = 500_000


def run() -> int:
    light_imports.is_allowed = True
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        stopping.watch_signals()
        from hmmapps.cli import main

        status = main()
    finally:  # whatever a library has turned the interruption into
        if stopping.received:
            stopping.end_now(stopping.received[0])
    gc.freeze()  # spares the collection at exit
    return status


if __name__ == "__main__":
    sys.exit(run())
