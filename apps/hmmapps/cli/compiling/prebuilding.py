"""`hmm compile`: builds every kernel for classes of processor, and keeps it beside its source."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from loky import ProcessPoolExecutor, cpu_count

import hmmcore
from hmmapps.cli.compiling.listing import compile_lines, read_every_list
from hmmapps.console.messages import say
from hmmapps.console.progress import show_progress, track
from hmmapps.errors import BadInputError
from hmmcore.kernels import numba_hooks
from hmmcore.kernels.caching.processors import LEVELS, USUAL_LEVELS

LINES_PER_JOB = 8  # Neighbours share inlined functions, which each process compiles once.


def prebuild_kernels(levels: Sequence[str] | None) -> None:
    if unknown := set(levels or ()) - set(LEVELS):
        raise BadInputError(f"--cpu {min(unknown)} is none of {', '.join(LEVELS)}")
    # Compiled code stays in a worker's memory, which loky takes for a leak.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
    lines = read_every_list()
    jobs = [lines[start : start + LINES_PER_JOB] for start in range(0, len(lines), LINES_PER_JOB)]
    n_workers = min(hmmcore.get_threads(), cpu_count(), len(jobs))
    for level in dict.fromkeys(levels or USUAL_LEVELS):
        target = {"NUMBA_CPU_NAME": level, "NUMBA_CPU_FEATURES": ""}
        pool = ProcessPoolExecutor(n_workers, initializer=numba_hooks.start_prebuilding, env=target)
        try:
            with show_progress(level):
                futures = [pool.submit(compile_lines, job) for job in jobs]
                for future in track(futures, "groups of kernels", len(jobs)):
                    future.result()
        except OSError as error:
            folder = Path(hmmcore.__file__).parents[1]
            cause = f"cannot write to the install in {folder} ({error.strerror})"
            raise BadInputError(f"{cause}; run this as the user who installed it") from error
        finally:
            pool.shutdown(kill_workers=True)
        say(f"built {len(lines)} kernels for {level}")
