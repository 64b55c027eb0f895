"""What travels. It is pickled here, not by Dask, so that a fault in doing so gets a message."""

import pickle
import threading
import traceback
from collections.abc import Callable
from typing import Any, Self, SupportsIndex

import cloudpickle

from hmmcore.errors import ClusterError
from hmmcore.parallel.cluster import in_use


class Sealed:
    """Each thread that opens it gets a copy of its own, once. Read-only arrays are shared."""

    def __init__(self, data: bytes, arrays: list[bytes]) -> None:
        self.data, self.arrays = data, arrays
        self._opened = threading.local()

    @classmethod
    def of(cls, value: object) -> Self:
        arrays: list[bytes] = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if is_shared := buffer.raw().readonly:
                arrays.append(buffer.raw().tobytes())
            return not is_shared

        try:
            return cls(cloudpickle.dumps(value, 5, stays_inside), arrays)
        except (TypeError, pickle.PicklingError) as error:
            raise ClusterError(f"the work cannot be sent between machines: {error}") from error

    def opened(self) -> Any:
        if not hasattr(self._opened, "value"):
            try:
                self._opened.value = pickle.loads(self.data, buffers=self.arrays)
            except (ImportError, AttributeError) as error:
                raise ClusterError(
                    f"a machine of the cluster cannot load the work ({error}); "
                    "install the same packages everywhere"
                ) from error
        return self._opened.value

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """As buffers where the protocol allows, which Dask passes on without copying them."""
        held: Any = pickle.PickleBuffer if int(protocol) >= 5 else bytes
        return Sealed, (held(self.data), list(map(held, self.arrays)))

    def __sizeof__(self) -> int:
        """Dask weighs by this what it would cost to move."""
        return len(self.data) + sum(map(len, self.arrays))


def run_sealed(work: Sealed, item: Sealed) -> Sealed:
    """A worker's task: a result and an error. It never raises, so what Dask raises is a loss."""
    token = in_use.set(None)  # A worker in the client's own process would inherit it.
    try:
        function: Callable[[Any], Any] = work.opened()
        return Sealed.of((function(item.opened()), None))
    except Exception as error:
        return Sealed.of((None, portable(error)))
    finally:
        in_use.reset(token)


def portable(error: Exception) -> Exception:
    """The error with its traceback as a note, or its words alone if pickling would garble it."""
    story = "On a worker:\n" + "".join(traceback.format_exception(error))
    try:
        is_intact = str(Sealed.of(error).opened()) == str(error)
    except Exception:
        is_intact = False
    kept = error if is_intact else ClusterError(str(error))
    kept.add_note(story)
    return kept
