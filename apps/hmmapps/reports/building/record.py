"""The record of a report, `metrics.json`: its figures, and what is needed to reproduce them."""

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
    """The content of `metrics.json`.

    Attributes:
        data: Each data set's `name` and `sha256`, and its credit if it is in the catalogue.
        ours: The figures from `Report.measure`.
        peers: Each peer's `version` and `figures`, and whether it was `rerun` for this record.
    """

    title: str
    headline: str
    seeds: dict[str, int]
    data: list[Metrics]
    versions: dict[str, str]
    tolerances: dict[str, Metrics]
    ours: Metrics
    peers: dict[str, Metrics]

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
            detail = f"no {error}" if isinstance(error, KeyError) else str(error)
            detail = detail.removeprefix("Record.__init__() ")[:100]
            cause = f"this is damaged ({detail}), or `hmm report` did not write it"
            raise BadInputError(f"{file}: {cause}; restore or remove it") from error
        return record

    def checksums(self) -> list[tuple[str, str]]:
        return [(entry["name"], entry["sha256"]) for entry in self.data]

    def to_json(self) -> str:
        return _format_json(asdict(self), "") + "\n"


def order_like(value: Any, template: Any) -> Any:
    """Return `value` with the keys of each dict in the order that they have in `template`."""
    if isinstance(value, dict) and isinstance(template, dict):
        return {k: order_like(value[k], template.get(k)) for k in template | value if k in value}
    if isinstance(value, list) and isinstance(template, list) and len(value) == len(template):
        return list(map(order_like, value, template))
    return value


def _format_json(value: Any, indent: str) -> str:
    """Format indented JSON, keeping an interval or a table's row on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or len(indent + line) <= WIDTH:
        return line
    inner = indent + " "
    if isinstance(value, dict):
        parts = [
            f"{_format_json(name, '')}: {_format_json(part, inner)}" for name, part in value.items()
        ]
    elif any(isinstance(part, dict | list) for part in value):
        parts = [_format_json(part, inner) for part in value]
    else:
        return line
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{line[-1]}"
