"""Reads the values of `--threshold` and `--weights`, as typed or as given in Python."""

import math
from collections.abc import Iterable
from typing import Any

from hmmapps import BadInputError


def parse_threshold(given: object, is_levels: bool) -> float | None:
    """Return the fraction that 0.2, 20 or 20% stands for. For levels, return the number itself."""
    if given is None:
        return None
    text = str(given).strip()
    if (number := _parse_number(text.removesuffix("%"))) is None:
        example = "a change in the series' own unit" if is_levels else "a fall as 0.2, 20 or 20%"
        raise BadInputError(f"--threshold {text}: give {example}")
    return number / 100 if not is_levels and (text.endswith("%") or number >= 1) else number


def parse_weights(given: Any) -> tuple[float, ...] | dict[str, float] | None:
    """Return the weights in the series' order, or by the series' names."""
    if given is None:
        return None
    if isinstance(given, str):
        parts = [part.rpartition("=") for part in given.split(",")]  # A name may be GC=F.
        pairs = [(name.strip(), weight) for name, _, weight in parts]
    elif hasattr(given, "items"):
        pairs = [(str(name), weight) for name, weight in given.items()]
    else:
        pairs = [("", weight) for weight in (given if isinstance(given, Iterable) else [given])]
    names = [name for name, _ in pairs]
    weights = [weight for _, text in pairs if (weight := _parse_weight(str(text))) is not None]
    if not weights or len(weights) < len(pairs) or any(names) != all(names):
        raise BadInputError(f"--weights {given}: give them as 0.6,0.4 or as SPY=0.6,TLT=0.4")
    if not any(names):
        return tuple(weights)
    if len(set(names)) < len(names):
        raise BadInputError(f"--weights {given}: {max(names, key=names.count)} is named twice")
    return dict(zip(names, weights, strict=True))


def _parse_weight(text: str) -> float | None:
    number = _parse_number(text.strip().removesuffix("%"))
    return number / 100 if number is not None and "%" in text else number


def _parse_number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
