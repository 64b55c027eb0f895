"""The volatility model in a file: its parameters by name."""

import numpy as np

from hmmapps.regimes.data.choices import LEVELS, Quantity
from hmmapps.regimes.model.volatility.parameters import (
    MAX_Z,
    N_OWN,
    PER_INDICATOR,
    Parameters,
    make_prior,
)
from hmmcore.arrays import Floats

_MAX_SAVED_Z = 3 * MAX_Z  # Leaves room for another release's prior.
_MAX_VALUE = 1e12
# The first release saved its evidence, in terms of this prior.
_FIRST_PRIOR = {
    "log_scale": (-0.05, 0.1),
    "log_range": (0.0, 0.2),
    "log_excess_dof": (2.0, 0.5),
    "drift": (0.04, 0.02),
    "autocorrelation": (0.0, 0.05),
    "fast_weight": (0.1, 0.15),
    "weekend_power": (0.04, 0.05),
    "move_log_odds": (-2.5, 0.6),
    "mean_reversion": (1.0, 0.5),
    "leverage": (-1.1, 0.4),
    "size_effect": (-0.4, 0.25),
}
_FIRST_MAX_Z = 5.0


def pack_parameters(parameters: Floats) -> dict[str, object]:
    own = Parameters(*parameters[:N_OWN].tolist())._asdict()
    return own | {"indicator_weights": parameters[N_OWN:].tolist()}


def unpack_parameters(content: object, quantity: Quantity, n_indicators: int) -> Floats:
    """Check and return the parameters in a file, or raise a `ValueError`."""
    if isinstance(content, dict) and set(content) == {"slope", "curvature"}:
        content = pack_parameters(_migrate(content["slope"], content["curvature"], quantity))
    if not (
        isinstance(content, dict) and set(content) == {*Parameters._fields, "indicator_weights"}
    ):
        raise ValueError("it holds no volatility model")
    weights = content["indicator_weights"]
    if not (isinstance(weights, list) and len(weights) == PER_INDICATOR * n_indicators):
        raise ValueError("its volatility model has the wrong number of indicators")
    values = [content[name] for name in Parameters._fields] + weights
    means, deviations = make_prior(quantity, n_indicators)
    are_numbers = all(isinstance(value, float) for value in values)
    if not (are_numbers and (np.abs(values - means) < _MAX_SAVED_Z * deviations).all()):
        raise ValueError("its parameters are not those of a volatility model")
    return np.array(values)


def _migrate(gradient: object, information: object, quantity: Quantity) -> Floats:
    """The first release's parameters. Those that it lacked are zero, and have no effect."""
    n = len(_FIRST_PRIOR)
    slope = _check_array("gradient", gradient, (n,))
    matrix = _check_array("information", information, (n, n))
    if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix).min() < -0.01:
        raise ValueError("its information matrix is not symmetric and positive semidefinite")
    z = np.linalg.solve(matrix + np.eye(n), slope).clip(-_FIRST_MAX_Z, _FIRST_MAX_Z)
    values = {
        name: (0 if quantity == LEVELS and name in ("drift", "leverage") else mean) + std * own
        for (name, (mean, std)), own in zip(_FIRST_PRIOR.items(), z, strict=True)
    }
    return np.array(Parameters(**values))


def _check_array(name: str, array: object, shape: tuple[int, ...]) -> Floats:
    if not (
        isinstance(array, np.ndarray)
        and (array.shape, array.dtype) == (shape, np.float64)
        and (np.abs(array) < _MAX_VALUE).all()
    ):
        raise ValueError(f"its {name} is not an array of finite numbers, {shape}")
    return array
