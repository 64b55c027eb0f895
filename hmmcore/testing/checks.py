"""What the test kits share."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

Check = TypeVar("Check", bound=Callable[..., None])


def run_checks(checks: Iterable[Check], run: Callable[[Check], None]) -> list[str]:
    """Run each check, named after its function, and report all failed assertions together.

    Any other error ends the run.
    """
    passed, failures = [], []
    for check in checks:
        name = check.__name__.strip("_").replace("_", " ")
        try:
            run(check)
            passed.append(name)
        except AssertionError as error:
            failures.append(f"{name}: {error}")
        except Exception as error:
            raise AssertionError("\n".join([*failures, f"{name}: raised {error!r}"])) from error
    require(not failures, "\n".join(failures))
    return passed


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def is_close(a: ArrayLike, b: ArrayLike) -> bool:
    return np.shape(a) == np.shape(b) and bool(np.allclose(a, b, rtol=1e-7, atol=1e-8))


def overrides(part: object, base: type, method: str) -> bool:
    return next(kind for kind in type(part).__mro__ if method in vars(kind)) is not base
