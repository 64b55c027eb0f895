"""Check, batch by batch, that the sequence names of a file are those of the DNA."""

from collections.abc import Collection

from hmmapps import BadInputError, warn
from hmmapps.genome.genes.data.genome import Genome


class NameCheck:
    """Refuses a file of labels or hints if none of its names is that of a record."""

    def __init__(self, origin: str, names: Collection[str]) -> None:
        self.origin, self.names = origin, names
        self._has_match, self._mismatch = False, ""

    def match(self, batch: Genome) -> list[str]:
        """Return the names that the batch shares with the file."""
        shared = [record.name for record in batch.records if record.name in self.names]
        self._has_match = self._has_match or bool(shared)
        if self._has_match or self._mismatch:
            return shared
        name = batch.records[0].name
        respelt = name.removeprefix("chr") if name.startswith("chr") else f"chr{name}"
        example = respelt if respelt in self.names else next(iter(self.names))
        self._mismatch = (
            f"{self.origin}: its sequence names, such as {example!r}, "
            f"match none of those in {batch.origin}, such as {name!r}"
        )
        if example == respelt:  # so that a whole genome does not fail only at its end
            raise BadInputError(self._mismatch)
        if not batch.is_last:
            warn(f"{self._mismatch}, so far")
        return shared

    def finish(self) -> None:
        """Refuse the file if no batch has matched since the last call."""
        if not self._has_match:
            raise BadInputError(self._mismatch)
        self._has_match, self._mismatch = False, ""
