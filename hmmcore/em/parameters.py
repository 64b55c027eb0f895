"""A model's numbers as one vector, and how freely a fit may move them."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.errors import InputError
from hmmcore.models.hmm import HMM
from hmmcore.parts import Part
from hmmcore.transitions.matrix import Matrix

if TYPE_CHECKING:
    from hmmcore.em.restrictions import Restrictions


class _Table(NamedTuple):
    name: str
    part: Part | None
    argument: str
    values: Floats


def _tables(model: HMM) -> Iterator[_Table]:
    yield _Table("start", None, "start", model.start)
    for part, prefix in (model.chain.part, "transitions."), (model.emissions, ""):
        if isinstance(part, Matrix):
            yield _Table("transitions", part, "probabilities", part.probabilities)
            continue
        for argument, value in part.parameters().items():
            for k, item in enumerate(value if isinstance(value, list) else [value]):
                if isinstance(item, np.ndarray) and item.dtype.kind == "f":
                    subscript = f"[{k}]" * isinstance(value, list)
                    yield _Table(prefix + argument + subscript, part, argument, item)


def vector_of(model: HMM) -> Floats:
    return np.concatenate([table.values.ravel() for table in _tables(model)])


class Parameters:
    """The layout of the vectors of models like this one."""

    def __init__(self, model: HMM) -> None:
        self.model, self.tables = model, list(_tables(model))
        self.sizes = [table.values.size for table in self.tables]
        ends = np.cumsum(self.sizes).tolist()
        self.spans = {
            t.name: slice(e - t.values.size, e) for t, e in zip(self.tables, ends, strict=True)
        }

    @cached_property
    def rows(self) -> Ints:
        """For each entry, a number for the distribution that it is part of, or -1."""
        rows = np.full(sum(self.sizes), -1)
        for name, part, argument, values in self.tables:
            span = self.spans[name]
            if isinstance(part, Matrix):
                rows[span] = span.start + part.graph.sources
            elif part is None or argument in part.distributions:
                rows[span] = span.start + np.arange(values.size) // values.shape[-1]
        return rows

    def named(self, vector: Floats) -> dict[str, Any]:
        """A value for each entry, in the shapes of the model's parameters."""
        return {
            name: part.laid_out(vector[self.spans[name]])
            if isinstance(part, Matrix)
            else vector[self.spans[name]].reshape(values.shape)
            for name, part, _, values in self.tables
        }

    def model_at(self, vector: Floats) -> HMM:
        """Raises `InputError` if the vector is no model's."""
        if (vector[self.rows >= 0] < 0).any():
            raise InputError("a probability is below zero")

        def rebuilt(part: Any) -> Any:
            if isinstance(part, Matrix):
                return part.with_probabilities(vector[self.spans["transitions"]])
            arguments = part.parameters()
            for name, owner, argument, old in self.tables:
                if owner is part:
                    new = vector[self.spans[name]].reshape(old.shape)
                    given = arguments[argument]
                    is_list = isinstance(given, list)
                    arguments[argument] = (
                        [new if v is old else v for v in given] if is_list else new
                    )
            return type(part)(**arguments)

        model, start = self.model, vector[self.spans["start"]]
        return HMM(start, rebuilt(model.chain.part), rebuilt(model.emissions), model.states)

    def variables(self, restrictions: "Restrictions", held: Bools | None = None) -> Ints:
        """For each entry a number, shared by those that must be equal; -1 if it cannot move."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        size = sum(self.sizes)
        fixed, pairs = np.zeros(size, bool) if held is None else held.copy(), []
        for name, part, argument, values in self.tables:
            span = self.spans[name]
            own = np.where(values > 0, np.arange(values.size), -1) if part is None else None
            own = own if part is None else part.variables(argument, values)
            of_emissions = part is self.model.emissions
            frozen, ties = restrictions.on(name.split(".")[0], values.shape, of_emissions)
            fixed[span] |= (np.ravel(own) < 0) | frozen  # type: ignore[arg-type]
            for groups in [np.ravel(own), *ties]:  # type: ignore[arg-type]
                tied = np.flatnonzero(groups >= 0)
                _, first, inverse = np.unique(groups[tied], return_index=True, return_inverse=True)
                pairs.append(span.start + np.stack([tied, tied[first][inverse]]))
        sources, targets = np.hstack(pairs)
        equal = coo_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
        numbers = connected_components(equal, directed=False)[1]
        is_free = ~np.isin(numbers, numbers[fixed])
        variables = np.full(size, -1)
        variables[is_free] = np.unique(numbers[is_free], return_inverse=True)[1]
        return variables

    def sums(self, variables: Ints) -> Any:
        """A sparse matrix with a row for each distribution, which counts its variables."""
        from scipy.sparse import csr_array

        bound = (variables >= 0) & (self.rows >= 0)
        used, rows = np.unique(self.rows[bound], return_inverse=True)
        shape = (len(used), variables.max() + 1)
        return csr_array((np.ones(len(rows)), (rows, variables[bound])), shape=shape)

    def count(self, variables: Ints) -> int:
        """The degrees of freedom: the variables, less the sums that bind them."""
        sums = self.sums(variables)
        shared = np.flatnonzero((sums > 0).sum(axis=0) > 1)
        is_linked = sums[:, shared].sum(axis=1) > 0
        linked = sums[np.flatnonzero(is_linked)]
        rank = np.linalg.matrix_rank((linked @ linked.T).toarray()) if is_linked.any() else 0
        return int(sums.shape[1] - (~is_linked).sum() - rank)
