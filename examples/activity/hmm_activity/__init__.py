"""`hmm activity`: what a person is doing, from an accelerometer at the waist."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from hmmapps import Labelled, Labeller, Recording, SequenceAdapter, Source

if TYPE_CHECKING:
    from hmmapps.reports import Report
    from hmmcore import HMM, Emissions

TEST_SUBJECTS = {"2", "4", "9", "10", "12", "13", "18", "20", "24"}
Part = Annotated[Literal["train", "test"] | None, "Only these subjects, as HAPT divides them."]


class Activity(SequenceAdapter):
    name = "activity"
    summary = "Tell walking, stairs, sitting, standing and lying apart, by an accelerometer."
    input_help = "CSV at 50 Hz with x, y, z and optionally subject, t, activity; or `hapt`."
    learns_from_unlabelled = False  # such rows are turns, pauses and changes of posture

    def read(self, source: Source, *, part: Part = None) -> Iterator[Recording]:
        from hmm_activity.features import HOP, features
        from hmm_activity.reading import AXES, streams

        for file in source.files(".csv"):
            for name, rows in streams(file):
                if part in (None, "test" if name in TEST_SUBJECTS else "train"):
                    steps = features(rows[AXES].to_numpy())
                    yield Recording(steps, rows["activity"].tolist(), name, rows_per_step=HOP)

    def family(self, recordings: list[Recording]) -> "type[Emissions]":
        from hmmcore import StudentT

        return StudentT

    def predict(self, model: "Labeller | HMM", item: Recording) -> Labelled:
        steps = item.observations
        if steps["lean"].notna().any():  # tilt is known, and varies less between people
            steps = steps.assign(**{f"gravity {axis}": float("nan") for axis in "xyz"})
        return replace(super().predict(model, replace(item, observations=steps)), recording=item)

    def report(self) -> "Report":
        from hmm_activity.report import report

        return report(self)


adapter = Activity()
