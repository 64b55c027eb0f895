"""What `train` learns and saves."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from hmmapps.regimes.ladder import Ladder


@dataclass(frozen=True)
class RegimeModel:
    ladder: Ladder
    fitted_until: date
    """The last day that the parameters have seen."""

    def pack(self) -> dict[str, Any]:
        return vars(self.ladder) | {"fitted_until": self.fitted_until.isoformat()}

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "RegimeModel":
        ladder = Ladder(content["slope"], content["curvature"])
        return cls(ladder, date.fromisoformat(content["fitted_until"]))
