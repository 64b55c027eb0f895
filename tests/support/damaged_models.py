"""Damages a model file in one place, chosen at random, so that it is still a valid zip."""

import io
import json
import zipfile

import numpy as np

ODD_VALUES = [None, True, -1, 0, 1, 2, 0.5, 1000, 2**31, 10**30, 1e308, -1e308, 1e-320]
ODD_VALUES += [float("nan"), float("inf"), "", "x", "a\x1b\n\0b", "\ud800", [], [[]], {}, [0, "x"]]
DTYPES = ["bool", "int8", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64"]
DTYPES += [">f8", ">i4", "longdouble"]


def damage(path, target, rng):
    """Write a damaged copy of `path` to `target`, and say what was done. `rng` is a `Random`."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    place, parent, key = rng.choice(list(_list_places(manifest, rng)))
    value = parent[key]
    if isinstance(value, dict) and "$array" in value and rng.random() < 0.9:
        change, members[value["$array"]] = _damage_array(members[value["$array"]], rng)
    else:
        change = _damage_value(parent, key, rng)
        members["model.json"] = json.dumps(manifest)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return f"{place}: {change}"


def _list_places(parent, rng, above=""):
    """Yield where each value is. A long list gives two, and an array counts four times."""
    keys = list(parent) if isinstance(parent, dict) else range(len(parent))
    for key in rng.sample(keys, 2) if isinstance(parent, list) and len(keys) > 2 else keys:
        value, place = parent[key], f"{above}/{key}"
        if isinstance(value, dict) and "$array" in value:
            yield from [(place, parent, key)] * 4
        else:
            yield place, parent, key
            if isinstance(value, dict | list):
                yield from _list_places(value, rng, place)


def _damage_value(parent, key, rng):
    value = parent[key]
    if rng.random() < 0.15:
        del parent[key]
        if isinstance(parent, dict) and rng.random() < 0.5:
            parent[f"{key}x"] = value
        return "removed or renamed"
    near = []
    if isinstance(value, list | str):
        near = [value * 2, value[:-1], value[1:], value[:1], value[::-1], value[:1] * len(value)]
    elif isinstance(value, int | float):
        near = [value + 1, value - 1, -value, value * 100, float(value)]
    parent[key] = rng.choice(near if near and rng.random() < 0.5 else ODD_VALUES)
    return f"{parent[key]!r:.60}"


def _damage_array(content, rng):
    if rng.random() < 0.08:
        at, byte = rng.randrange(6, 80), rng.choice(b"(){}'-,09LO \0\xff")
        return f"byte {at} is {byte}", content[:at] + bytes([byte]) + content[at + 1 :]
    array, dtype = np.atleast_1d(np.load(io.BytesIO(content))), rng.choice(DTYPES)
    limits = (np.finfo if array.dtype.kind == "f" else np.iinfo)(
        "uint8" if array.dtype.kind == "b" else array.dtype
    )
    odd = [0, 1, limits.min, limits.max, array.max(initial=0) + 1]
    odd = rng.choice(odd + [np.nan, np.inf, -np.inf, -1] * (array.dtype.kind == "f"))
    is_chosen = np.arange(array.size).reshape(array.shape) == rng.randrange(array.size or 1)
    changes = {
        "first row cut": lambda: array[1:],
        "last column cut": lambda: array[..., :-1],
        "one row": lambda: array[:1],
        "no rows": lambda: array[:0],
        "no columns": lambda: array[..., :0],
        "doubled": lambda: np.concatenate([array, array]),
        "reversed": lambda: array[::-1],
        "transposed": lambda: array.T,
        "flattened": array.ravel,
        "another axis": lambda: array[..., None],
        "a scalar": lambda: array.sum(dtype=array.dtype),
        "in Fortran order": lambda: np.asfortranarray(array),
        f"as {dtype}": lambda: array.astype(dtype),
        f"cast to {dtype}": lambda: array.astype(dtype),
        f"all {odd}": lambda: np.full(array.shape, odd).astype(array.dtype),
        f"one is {odd}": lambda: np.where(is_chosen, np.array(odd).astype(array.dtype), array),
        f"one cell is {odd}": lambda: np.where(is_chosen, np.array(odd).astype(array.dtype), array),
    }
    change = rng.choice(list(changes))
    with np.errstate(all="ignore"):
        np.save(saved := io.BytesIO(), changes[change]())
    return change, saved.getvalue()
