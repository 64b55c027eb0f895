"""Pickling tasks and results. It is done here, not by Dask, so that failures get clear messages."""

import pickle
import threading
import traceback
from collections.abc import Callable
from typing import Any, Self, SupportsIndex

import cloudpickle

from hmmcore.errors import ClusterError


class Serialised:
    """A pickled value. Each thread loads its own copy once; read-only arrays are shared."""

    def __init__(self, data: bytes, arrays: list[bytes]) -> None:
        self.data, self.arrays = data, arrays
        self._loaded = threading.local()

    @classmethod
    def from_value(cls, value: object) -> Self:
        arrays: list[bytes] = []

        def is_in_band(buffer: pickle.PickleBuffer) -> bool:
            if is_shared := buffer.raw().readonly:
                arrays.append(buffer.raw().tobytes())
            return not is_shared

        try:
            return cls(cloudpickle.dumps(value, 5, is_in_band), arrays)
        except (TypeError, pickle.PicklingError) as error:
            raise ClusterError(f"the work cannot be sent between machines: {error}") from error

    def load(self) -> Any:
        if not hasattr(self._loaded, "value"):
            try:
                self._loaded.value = pickle.loads(self.data, buffers=self.arrays)
            except (ImportError, AttributeError) as error:
                raise ClusterError(
                    f"a machine of the cluster cannot load the work ({error}); "
                    "install the same packages everywhere"
                ) from error
        return self._loaded.value

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Use out-of-band buffers where the protocol allows, which Dask sends without copying."""
        wrap: Any = pickle.PickleBuffer if int(protocol) >= 5 else bytes
        return Serialised, (wrap(self.data), list(map(wrap, self.arrays)))

    def __sizeof__(self) -> int:
        """Dask estimates the cost of a transfer from this."""
        return len(self.data) + sum(map(len, self.arrays))


def run_task(work: Serialised, item: Serialised) -> Serialised:
    """Return `(work(item), None)` or `(None, error)`, serialised.

    It never raises, so any error from Dask means that the task was lost.
    """
    try:
        function: Callable[[Any], Any] = work.load()
        return Serialised.from_value((function(item.load()), None))
    except Exception as error:
        return Serialised.from_value((None, make_picklable(error)))


def make_picklable(error: Exception) -> Exception:
    """Return an error that survives pickling, with its traceback as a note."""
    note = "On a worker:\n" + "".join(traceback.format_exception(error))
    try:
        is_intact = str(Serialised.from_value(error).load()) == str(error)
    except Exception:
        is_intact = False
    result = error if is_intact else ClusterError(str(error))
    result.add_note(note)
    return result
