"""Parses the options that name columns and states, such as `--sequence a,b`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hmmapps import BadInputError, Source
from hmmapps.io.tables.rows import split_cells
from hmmapps.io.tables.sheet import Sheet
from hmmapps.table.data.columns import Columns, Group
from hmmapps.table.data.families import find_family
from hmmapps.table.model.plan import Pairs, Plan

Names = str | list[str] | None
"""Names separated by commas or, in Python, a list of them."""

Families = str | list[str] | Mapping[Any, Any] | None
"""Texts such as `a,b=gamma` or, in Python, a dict from columns to families' names or classes."""

MODEL_PARTS = ("transitions", "means", "start")


def parse_columns(
    sheet: Sheet, labels: object, sequence: Names, time: str | None, ignore: Names, **more: Any
) -> Columns:
    """Collect the roles that the user gave to the sheet's columns."""
    if labels is not None and not isinstance(labels, Source):
        raise BadInputError("labels must be the name of a column")
    return Columns(
        sequence=split_names(sheet, sequence),
        labels=None if labels is None else labels.given,
        time=time,
        ignored=split_names(sheet, ignore),
        **more,
    )


def split_names(sheet: Sheet, given: Names) -> list[str]:
    """Split at commas, unless the whole text is the name of a column."""
    return [given] if isinstance(given, str) and given in sheet.header else split_list(given)


def split_list(given: Any) -> list[str]:
    if isinstance(given, str):
        return [name.strip() for name in split_cells(given, ",")]
    return [str(given)] if isinstance(given, int) else list(map(str, given or ()))


def parse_families(sheet: Sheet, given: Families, **kinds: Names) -> list[Group]:
    """Read `--family`, and the options `kinds` that are each named after a family."""
    pairs = [(split_names(sheet, names), family) for family, names in kinds.items()]
    if isinstance(given, Mapping):
        for key, family in given.items():
            pairs.append((split_names(sheet, key), getattr(family, "__name__", str(family))))
    else:
        texts = [given] if isinstance(given, str) else given or []
        pairs += [pair for text in texts for pair in _split_assignments(sheet, text)]
    return [group for names, family in pairs if names for group in _make_groups(names, family)]


def _split_assignments(sheet: Sheet, text: str) -> Iterator[tuple[list[str], str]]:
    """Read `a,b=gamma`, and also `a=gamma,b=beta`."""
    head, _, family = text.rpartition("=")
    if not head or "," in family:
        raise BadInputError(f"--family is {text!r}, but must be like step=gamma")
    if head in sheet.header:
        yield [head], family
        return
    names = []
    for item in split_list(text):
        name, sign, family = item.rpartition("=")
        names.append(name.strip() if sign else item)
        if sign:
            yield names, family
            names = []


def _make_groups(names: list[str], text: str) -> list[Group]:
    spelling, _, trials = text.partition(":")
    family = find_family(spelling)
    is_binomial = family.endswith("binomial") and "negative" not in family
    if is_binomial and re.fullmatch(r" *[1-9]\d{0,14} *", trials, re.ASCII):
        return [Group(family, [name], int(trials)) for name in names]
    if is_binomial and (trials or len(names) != 2):
        raise BadInputError(
            "a binomial needs its trials: as a number, in --family hits=binomial:10, "
            "or as a second column, in --family hits,trials=binomial"
        )
    if trials:
        raise BadInputError(f"only a binomial takes a number after its name, and not {family}")
    if family == "multinomial" and len(names) < 2:
        raise BadInputError("a multinomial takes several columns of counts; try categorical")
    if is_binomial or family == "multinomial":
        return [Group(family, names)]
    return [Group(family, [name]) for name in names]


def parse_states(given: int | str | range | None) -> range | None:
    """Read a number, or a range such as `2-6`."""
    if given is None:
        return None
    text = f"{given.start}-{given.stop - 1}" if isinstance(given, range) else str(given)
    found = re.fullmatch(r" *(\d{1,9})(?: *(?:-|\.\.|:) *(\d{1,9}))? *", text)
    if not found or not (counts := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise BadInputError(f"--states is {text}, but must be a number, or a range such as 2-6")
    return counts


def parse_pairs(option: str, given: Any) -> Pairs:
    """Read pairs of states, such as `1:2,2:3`."""
    pairs = [[name.strip() for name in item.split(":")] for item in split_list(given)]
    for pair in pairs:
        if len(pair) != 2 or pair[0] == pair[1]:
            raise BadInputError(f"{option} has {':'.join(pair)!r}, but takes pairs such as 1:2,2:3")
    return [(source, target) for source, target in pairs]


def parse_covariates_on(given: Names, columns: Columns) -> tuple[str, ...]:
    """Read `--covariates-on`."""
    if given is not None and not columns.covariates:
        raise BadInputError("--covariates-on needs --covariates")
    parts = tuple(split_list(given)) or MODEL_PARTS[: bool(columns.covariates)]
    for name in [name for name in parts if name not in MODEL_PARTS]:
        raise BadInputError(f"--covariates-on has {name!r}, but takes {', '.join(MODEL_PARTS)}")
    return parts


def check_plan(plan: Plan, columns: Columns) -> None:
    """Refuse options that do not go together."""
    is_observed, is_labelled = columns.observed is not None, columns.labels is not None
    is_divided = is_labelled and plan.states not in (None, range(1, 2))
    conflicts = {
        "give --observed or --labels, but not both": is_observed and is_labelled,
        "the values of --observed are the states; leave out --states": is_observed and plan.states,
        "--death, --misclassified and --certain need --observed": not is_observed
        and (plan.deaths or plan.misclassified or columns.certain),
        "--allow and --absorbing name states, so they need --observed or --labels": (
            plan.is_restricted and not is_observed and not is_labelled
        ),
        "with --labels, --states is one number": is_labelled and len(plan.states or ()) > 1,
        "--covariates, --stationary, --allow and --absorbing need one state for each label": (
            is_divided and (plan.covariates_on or plan.stationary or plan.is_restricted)
        ),
        "--stationary excludes absorbing states, and covariates on the transitions or the start": (
            plan.stationary
            and (plan.absorbing or plan.deaths or set(plan.covariates_on) - {"means"})
        ),
        "--death needs continuous time": plan.deaths and plan.spacing != "continuous",
        "continuous time needs --time": plan.spacing == "continuous" and columns.time is None,
        "--covariate-row to is only for covariates on the transitions alone": plan.on_arrival
        and plan.covariates_on != ("transitions",),
    }
    for message, is_conflict in conflicts.items():
        if is_conflict:
            raise BadInputError(message)
