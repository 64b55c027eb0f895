"""The adapter of `hmm activity`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from hmmapps import Labelled, Labeller, Recording, SequenceAdapter, Source, lazy_imports

with lazy_imports():
    import hmmcore
    from hmm_activity import reading, report
    from hmmapps import reports

Part = Annotated[Literal["train", "test"] | None, "Only these subjects, as HAPT divides them."]


class Activity(SequenceAdapter):
    name = "activity"
    summary = "Tell walking, stairs, sitting, standing and lying apart, by an accelerometer."
    input_help = "CSV at 50 Hz with x, y, z and optionally subject, t, activity; or `hapt`."
    learns_from_unlabelled = False  # such rows are turns, pauses and changes of posture

    def read(self, source: Source, *, part: Part = None) -> Iterator[Recording]:
        return reading.read_recordings(source, part)

    def family(self, recordings: list[Recording]) -> type[hmmcore.Emissions]:
        return hmmcore.StudentT

    def predict(self, model: Labeller | hmmcore.HMM, item: Recording) -> Labelled:
        steps = item.observations
        if steps["lean"].notna().any():  # tilt is known, and varies less between people
            steps = steps.assign(**{f"gravity {axis}": float("nan") for axis in "xyz"})
        return replace(super().predict(model, replace(item, observations=steps)), recording=item)

    def report(self) -> reports.Report:
        return report.make_report(self)


adapter = Activity()
