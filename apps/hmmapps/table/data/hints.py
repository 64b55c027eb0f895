"""What a column's name suggests that it holds."""

import re

_WHOLE_NAMES = {
    "time": r"t|ts|step|frame|tick|(.* )?(date|datum|fecha|datetime|timestamp)( .*)?"
    r"|.* at|time( \w{1,4})?",
    "sequence": r"(.* )?(id|uuid)|(seq|sequence|subject|session|user|patient|participant|trial|run"
    r"|series|recording|track|episode|device|unit|group|batch|animal|sentence)( (no|nr|number))?",
    "place": r"|#|unnamed( \d+)?|index|idx|row|no|nr|position|pos|year|month|week|day|hour|minute"
    r"|second|seconds|epoch|(start|end) time",
    "label": r"(.* )?(label|labels|class|state|target|truth|tag|regime|stage|status|activity"
    r"|annotation|predicted)( \d+)?|(label|true|predicted|probability)( .*)?",
}


def role_of(name: str) -> str | None:
    """A key of the table above, or None. A `place` is one in a series or in the calendar."""
    if name == "T":  # as often a temperature
        return None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))
    return next((role for role, names in _WHOLE_NAMES.items() if re.fullmatch(names, words)), None)
