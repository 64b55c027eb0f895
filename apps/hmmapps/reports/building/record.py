"""metrics.json: a report's figures, and all that is needed to get them again."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hmmapps.errors import BadInputError
from hmmapps.metrics import Metrics

FILE_NAME = "metrics.json"
WIDTH = 100


@dataclass(frozen=True)
class Record:
    title: str
    headline: str
    seeds: dict[str, int]
    data: list[Metrics]
    """Each one's `name` and `sha256`, and from the catalogue its credit."""
    versions: dict[str, str]
    tolerances: dict[str, Metrics]
    ours: Metrics
    peers: dict[str, Metrics]
    """Each one's `version`, its `figures`, and whether it was `rerun` for this record."""

    @classmethod
    def read(cls, folder: Path) -> "Record":
        file = folder / FILE_NAME
        try:
            record = cls(**json.loads(file.read_text(encoding="utf-8-sig")))
            if not isinstance(record.title, str) or not isinstance(record.headline, str):
                raise TypeError("the title and the headline must be text")
            record.checksums()
            for peer in record.peers.values():
                peer["version"], peer["figures"], peer["rerun"]
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            fault = f"no {error}" if isinstance(error, KeyError) else str(error)
            fault = fault.removeprefix("Record.__init__() ")[:100]
            cause = f"this is damaged ({fault}), or `hmm report` did not write it"
            raise BadInputError(f"{file}: {cause}; restore or remove it") from error
        return record

    def checksums(self) -> list[tuple[str, str]]:
        return [(entry["name"], entry["sha256"]) for entry in self.data]

    def json(self) -> str:
        return _json(asdict(self), "") + "\n"


def ordered_like(value: Any, model: Any) -> Any:
    """`value`, with the names of each dict in the order that they have in `model`."""
    if isinstance(value, dict) and isinstance(model, dict):
        return {k: ordered_like(value[k], model.get(k)) for k in model | value if k in value}
    if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
        return list(map(ordered_like, value, model))
    return value


def _json(value: Any, indent: str) -> str:
    """Indented, but with an interval or a table's row on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or len(indent + line) <= WIDTH:
        return line
    inner = indent + " "
    if isinstance(value, dict):
        parts = [f"{_json(name, '')}: {_json(part, inner)}" for name, part in value.items()]
    elif any(isinstance(part, dict | list) for part in value):
        parts = [_json(part, inner) for part in value]
    else:
        return line
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{line[-1]}"
