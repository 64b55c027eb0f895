"""`BaseFactorialHMM`: the checked parameters, on which variational inference works."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Immutable
from hmmcore.data.columns import check_column_names
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.errors import InputError
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.factorial import check_matrices
from hmmcore.transitions.matrix import Matrix
from hmmcore.validation import check_distributions


class BaseFactorialHMM(Immutable):
    """The parameters of each chain, and the emissions. `FactorialHMM` adds the public methods."""

    def __init__(
        self,
        starts: Sequence[ArrayLike],
        transitions: Sequence[ArrayLike],
        emissions: Additive,
        feature_names: Iterable[Hashable] | None = None,
    ) -> None:
        self.transitions, self.emissions = check_matrices("transitions", transitions), emissions
        if not isinstance(emissions, Additive) or not isinstance(starts, list | tuple | np.ndarray):
            raise InputError(
                "a FactorialHMM takes two lists, with an entry for each chain, and Additive(...)"
            )
        self.feature_names = check_column_names(
            "feature_names", feature_names, emissions.n_features
        )
        self.starts = [
            check_distributions(f"starts[{k}]", start, 1) for k, start in enumerate(starts)
        ]
        for name, parts in ("starts", self.starts), ("transitions", self.transitions):
            if (sizes := tuple(map(len, parts))) != emissions.sizes:
                raise InputError(
                    f"{name} has chains of {sizes} states, but emissions {emissions.sizes}"
                )

    @cached_property
    def chains(self) -> list[Chain]:
        """Each chain by itself, in the engine's internal form."""
        pairs = zip(self.starts, self.transitions, strict=True)
        return [Chain(start, Matrix.from_array(matrix, len(start))) for start, matrix in pairs]
