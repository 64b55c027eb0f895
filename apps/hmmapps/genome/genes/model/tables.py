"""The arrays of a model file, which may be anyone's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def checked_table(
    content: dict[str, Any],
    name: str,
    shape: tuple[int, ...],
    bounds: tuple[float, float],
    dtype: type = np.float64,
) -> NDArray[Any]:
    array = content[name]
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype != dtype:
        raise ValueError(f"its {name} table has the wrong shape or type")
    if not bounds[0] <= array.min() <= array.max() <= bounds[1]:
        raise ValueError(f"its {name} table is out of range")
    return np.ascontiguousarray(array)
