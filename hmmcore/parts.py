"""The base class of emission families and transitions, which are rebuilt from their parameters."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.errors import InputError


class LearntArray(NamedTuple):
    """One array of a part's learnt parameters."""

    name: str
    """The constructor's argument, with a subscript if that is a list of arrays."""
    argument: str
    values: Floats
    owner: "Part | None" = None
    """The part whose argument it is."""

    @property
    def keeps_zeros(self) -> bool:
        """Whether its zeros are structural, so that no M-step changes them."""
        owner = self.owner
        return owner is not None and self.argument in (*owner.distributions, *owner.keeps_zeros)


class Part:
    """A part of a model that keeps each argument of `__init__` as an attribute of the same name.

    An argument may be another part, or a list of them. Their parameters then count as its own.

    Attributes:
        distributions: The parameters that sum to one along their last axis.
        keeps_zeros: The other parameters whose zeros no M-step changes.
        saved_as: The name of the class in model files. A built-in class has its bare name, and
            any other its module and name. `class Mine(Emissions, saved_as="lab.Mine")` fixes the
            name, so that the class can move without breaking saved models.
    """

    distributions: ClassVar[tuple[str, ...]] = ()
    keeps_zeros: ClassVar[tuple[str, ...]] = ()
    saved_as: ClassVar[str]

    _bernoulli: ClassVar[tuple[str, ...]] = ()
    """The parameters whose entries are each a probability. A 0 or a 1 is not learnt."""
    _ceilings: ClassVar[tuple[tuple[str, float], ...]] = ()
    """The most that an M-step gives each of these parameters."""
    _learnt_types: ClassVar[tuple[type, ...]] = (np.ndarray,)

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        if cls.__module__.startswith("hmmcore."):
            cls.saved_as = saved_as or cls.__name__
            return
        cls.saved_as = saved_as or f"{cls.__module__}.{cls.__qualname__}"
        if "." not in cls.saved_as:
            raise TypeError(
                f"saved_as={saved_as!r} needs a dot, as in 'lab.{saved_as}'; "
                "bare names are kept for the built-in classes"
            )

    def parameters(self) -> dict[str, Any]:
        """Return the keyword arguments that rebuild this part."""
        for name in (names := _argument_names(type(self))):  # type: ignore[arg-type]
            if not hasattr(self, name):
                raise InputError(
                    f"{type(self).__name__} must keep its argument {name} as an attribute"
                )
        return {name: getattr(self, name) for name in names}

    def variables(self, name: str, values: Floats) -> Ints:
        """Number the free entries of a parameter, for `n_parameters` and standard errors.

        Args:
            name: The parameter's name.
            values: Its values.

        Returns:
            Integers in the shape of `values`. Entries that must be equal have the same number,
            and one that is not learnt has -1.
        """
        numbers = np.arange(values.size).reshape(values.shape)
        if name in self._bernoulli:
            return np.where((values == 0) | (values == 1), -1, numbers)
        is_structural = name in self.distributions or name in self.keeps_zeros
        return np.where(values == 0, -1, numbers) if is_structural else numbers

    def _is_at_limit(self, inputs: Floats) -> bool:
        """Whether the range of floats holds back the M-step, on covariates (steps, n_inputs)."""
        return False

    def _list_sharper(self, inputs: Floats) -> Iterator[Self]:
        """Yield the part with each choice made surer that these covariates all but decide."""
        yield from ()

    def _get_origin(self) -> tuple[float, ...] | None:
        """Return the covariates at which the intercepts hold, if `_move_origin` can change them."""
        return None

    def _move_origin(self, origin: tuple[float, ...]) -> Self:
        """Restate the intercepts at `origin`, or return this part if floats cannot hold them."""
        return self

    def _learnt_arrays(self) -> Iterator[LearntArray]:
        """Yield the floating-point parameters, which make up a model's parameter vector."""
        for argument, value in self.parameters().items():
            is_list = isinstance(value, list)
            for k, item in enumerate(value if is_list else [value]):
                if self._is_learnt(item):
                    name = argument + f"[{k}]" * is_list
                    yield LearntArray(name, argument, np.asarray(item), self)
        for prefix, part in self._inner_parts():
            yield from (each._replace(name=prefix + each.name) for each in part._learnt_arrays())

    def _with_learnt_arrays(self, arrays: Iterator[Floats]) -> Self:
        """Rebuild the part, taking a new value from `arrays` for each of `_learnt_arrays`."""

        def renew(item: Any) -> Any:
            if not self._is_learnt(item):
                return item
            return next(arrays) if isinstance(item, np.ndarray) else float(next(arrays))

        own = {
            name: list(map(renew, value)) if isinstance(value, list) else renew(value)
            for name, value in self.parameters().items()
        }
        return self._rebuild(own, lambda part: part._with_learnt_arrays(arrays))

    def _inner_parts(self) -> Iterator[tuple[str, Any]]:
        """Yield each part among the arguments, after the prefix of its parameters' names.

        A part's only inner part needs no prefix.
        """
        given = self.parameters()
        holders = [name for name, value in given.items() if _holds_parts(value)]
        for name in holders:
            if isinstance(value := given[name], Part):
                yield f"{name}." * (len(holders) > 1), value
            else:
                yield from ((f"{name}[{k}].", part) for k, part in enumerate(value))

    def _rebuild(self, arguments: dict[str, Any], change: Callable[[Any], "Part"]) -> Self:
        """Make a part of this class, with `change` applied to each part among `arguments`."""
        inner = {
            name: change(value) if isinstance(value, Part) else list(map(change, value))
            for name, value in arguments.items()
            if _holds_parts(value)
        }
        return type(self)(**arguments | inner)

    def _distribution_numbers(self, array: LearntArray) -> Ints | None:
        """Number the distribution that each entry is in; None if they are not probabilities."""
        if array.argument not in self.distributions:
            return None
        return np.asarray(np.arange(array.values.size) // array.values.shape[-1])

    def _in_public_shape(self, array: LearntArray, values: Floats) -> Any:
        """Arrange a value for each entry of `array` as users see that parameter."""
        return values.reshape(array.values.shape)

    def _is_learnt(self, value: Any) -> bool:
        return isinstance(value, self._learnt_types) and np.asarray(value).dtype.kind == "f"


def make_missing_method_error(kind: type, method: str, purpose: str) -> InputError:
    return InputError(f"{kind.__name__} needs the method `{method}` {purpose}")


def _holds_parts(value: Any) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else value
    return isinstance(first, Part)


@cache
def _argument_names(kind: type) -> tuple[str, ...]:
    return tuple(inspect.signature(kind).parameters)
