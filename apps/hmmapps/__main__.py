"""The entry point of the `hmm` command, with the settings that affect the whole process."""

import gc
import sys

from hmmapps import nltk_import
from hmmapps.console import signals
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from hmmapps import cli  # after the signal handlers, so that an early Ctrl-C is clean

# Streaming holds thousands of small objects at a time. At Python's usual threshold they set off
# collections that walk all of numba's objects, which took a fifth of the tagger's time.
# Start-up alone makes over 200,000.
OBJECTS_BETWEEN_COLLECTIONS = 500_000


def run() -> int:
    nltk_import.is_allowed = True
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        signals.watch_signals()
        status = cli.main()
    finally:  # a library may have turned the KeyboardInterrupt into another exception
        if signals.received:
            signals.exit_now(signals.received[0])
    gc.freeze()  # skips the garbage collection at exit
    return status


if __name__ == "__main__":
    sys.exit(run())
