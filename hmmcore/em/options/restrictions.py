"""Reading the `frozen` and `tied` arguments into a constraint for each parameter."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Floats, Ints
from hmmcore.constraints import Constraint
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.model import BaseHMM
from hmmcore.parts import LearntArray
from hmmcore.transitions.matrix import is_sparse

Frozen = Iterable[str] | Mapping[str, Any]
"""Names of parameters, or for each name True, a flag for each state, or one for each entry."""

Tied = Mapping[str, Any]
"""For each name True, a group number for each state, or one for each entry; -1 is no group."""


class Restrictions:
    """Which parameters of a model are learnt, and the `Constraint` on each."""

    def __init__(self, model: BaseHMM, frozen: Frozen, tied: Tied | None, stationary: bool) -> None:
        self._model, self.stationary = model, stationary
        emissions = model.emissions
        own = tuple(self._arrays) if _is_given(frozen) or _is_given(tied) else ()
        frozen, tied = _read_names("frozen", frozen, own), _read_names("tied", tied, own)

        if stationary and "start" in frozen | tied:
            raise InputError("a stationary start cannot also be frozen or tied")
        self.learns_start = not stationary and frozen.get("start") is not True
        if model.start_slopes is not None and (
            stationary or "start" in tied or frozen.pop("start", True) is not True
        ):
            raise InputError(
                "a start with covariates can be frozen only whole, and cannot be tied or stationary"
            )
        self.learns_transitions = frozen.get("transitions") is not True
        if not (part := model.chain.part).has_constrainable_entries and (
            "transitions" in tied or frozen.pop("transitions", True) is not True
        ):
            kind = type(part).__name__
            raise InputError(f"{kind} transitions can be frozen only whole, and cannot be tied")
        if "emissions" in tied and emissions.memory:
            raise InputError(f"the states of {type(emissions).__name__} cannot be tied")

        self.emission_groups: Ints | None = None
        """For each state, the first state whose emissions it shares."""
        if "emissions" in tied:
            groups = _read_groups("emissions", tied.pop("emissions"), (model.n_states,))
            groups = np.where(groups >= 0, groups, -1 - np.arange(model.n_states))
            _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
            self.emission_groups = first[inverse]

        self.learns_emissions = True
        if "emissions" in frozen:
            states = _read_flags("emissions", frozen.pop("emissions"), (model.n_states,))
            self.learns_emissions = not states.all()
            if states.any() and self.learns_emissions:
                arrays = emissions._learnt_arrays()
                is_covered = all(getattr(array.owner, "constrainable", ()) for array in arrays)
                is_clear = set(own).isdisjoint(frozen) and self.emission_groups is None
                if not (own and is_covered and is_clear):
                    raise InputError("frozen['emissions'] can only be True or False for this fit")
                frozen |= dict.fromkeys(own, states)
        self.constraints = {
            name: self._make_constraint(name, frozen.get(name), tied.get(name))
            for name in frozen | tied
        }
        if self.emission_groups is not None:
            self._require_alike(self.emission_groups)

    @cached_property
    def _arrays(self) -> dict[str, LearntArray]:
        emissions: Emissions = self._model.emissions
        return emissions._constrainable_arrays()

    def look_up(
        self, name: str, shape: tuple[int, ...], of_emissions: bool
    ) -> tuple[Any, list[Ints]]:
        """Return which entries of a parameter are frozen, and each grouping that ties them."""
        rule, size = self.constraints.get(name, Constraint()), int(np.prod(shape))
        of_chain = self.learns_transitions if name == "transitions" else self.learns_start
        is_learnt = self.learns_emissions if of_emissions else of_chain
        ties = [] if rule.groups is None else [rule.groups]
        if of_emissions and self.emission_groups is not None:
            ties.append(np.arange(size).reshape(shape)[self.emission_groups].ravel())
        return not is_learnt or (False if rule.frozen is None else rule.frozen), ties

    def _require_alike(self, groups: Ints) -> None:
        """Tied states start from the first one's values, which must spare zeros and frozen ones."""
        for name, array in self._arrays.items():
            values, rule = array.values, self.constraints.get(name)
            kept = np.full(values.shape, not self.learns_emissions)
            if rule is not None and rule.frozen is not None:
                kept |= rule.frozen.reshape(values.shape)
            if array.keeps_zeros:
                kept |= values == 0
            if kept.any() and ((kept != kept[groups]) | kept & (values != values[groups])).any():
                raise InputError(
                    f"states in tied['emissions'] must have the same zeros and frozen {name}"
                )

    def _make_constraint(self, name: str, frozen: Any, tied: Any) -> Constraint:
        model = self._model
        if name == "transitions":
            part = model.chain.part
            shape: tuple[int, ...] = (model.n_states, model.n_states)
            values: Floats = part.probabilities
            entries: tuple[Ints, ...] = (part.graph.sources, part.graph.targets)
        else:
            values = model.start if name == "start" else self._arrays[name].values
            shape, values = values.shape, values.ravel()
            entries = np.unravel_index(np.arange(values.size), shape)
        flags = groups = None
        given_size = 1
        if frozen is not None:
            given = _read_flags(name, frozen, shape)
            flags = np.broadcast_to(given[entries[: given.ndim]], values.shape)
            given_size = given.size
        if tied is not None:
            given = _read_groups(name, tied, shape)
            numbers, rest = given[entries[: given.ndim]], shape[given.ndim :]
            within = np.ravel_multi_index(entries[given.ndim :], rest) if rest else 0
            keys = np.unique(numbers, return_inverse=True)[1] * int(np.prod(rest)) + within
            groups = np.where(numbers >= 0, np.unique(keys, return_inverse=True)[1], -1)
            given_size = max(given_size, given.size)
            if flags is not None and (flags & (groups >= 0)).any():
                raise InputError(f"an entry of {name} is both frozen and tied")
        return Constraint(name, flags, groups, given_size)


def _is_given(names: Any) -> bool:
    return names is not None and (not isinstance(names, tuple) or bool(names))


def _read_names(argument: str, given: Any, own: tuple[str, ...]) -> dict[str, Any]:
    if not _is_given(given):
        return {}
    given = [given] if isinstance(given, str) else given
    if not isinstance(given, Iterable):
        raise InputError(
            f"{argument} must be a list of parameters' names, or a dict with such keys"
        )
    names = ("start", "transitions", "emissions", *own)
    for name in (listed := list(given)):
        if not isinstance(name, str) or name not in names:
            raise InputError(f"{argument} has {name!r}, which is not one of {', '.join(names)}")
    pairs = given.items() if isinstance(given, Mapping) else ((name, True) for name in listed)
    return {name: value for name, value in pairs if value is not False}


def _read_table(
    argument: str, value: Any, kinds: str, demand: str, shape: tuple[int, ...]
) -> Array:
    try:
        table = np.asarray(value.toarray() if is_sparse(value) else value)
    except ValueError:
        raise InputError(f"{argument} has rows of different lengths") from None
    if table.dtype.kind not in kinds or table.shape != shape[: table.ndim]:
        found = f"{argument} has shape {table.shape} and type {table.dtype}"
        raise InputError(f"{found}, but must be True, or {demand} for each state or of {shape}")
    return table


def _read_flags(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    return _read_table(f"frozen[{name!r}]", value, "b", "booleans", shape)


def _read_groups(name: str, value: Any, shape: tuple[int, ...]) -> Ints:
    if value is True:
        return np.zeros(shape[0], np.int64)
    if is_sparse(value) or np.isscalar(value):
        raise InputError(f"tied[{name!r}] must be True, or a dense array of group numbers")
    return _read_table(f"tied[{name!r}]", value, "iu", "group numbers", shape).astype(np.int64)
