"""Reads a CSV file as a recording for each subject."""

from collections.abc import Iterator

import pandas as pd

from hmm_activity.features import HOP, compute_features
from hmmapps import Recording, Source, read_table

AXES = ["x", "y", "z"]
TIMES, TEXTS = ["t", "time"], ["subject", "activity"]
TEST_SUBJECTS = {"2", "4", "9", "10", "12", "13", "18", "20", "24"}


def read_recordings(source: Source, part: str | None) -> Iterator[Recording]:
    for file in source.files(".csv"):
        for name, rows in read_subjects(file):
            if part in (None, "test" if name in TEST_SUBJECTS else "train"):
                steps = compute_features(rows[AXES].to_numpy())
                yield Recording(steps, rows["activity"].tolist(), name, rows_per_step=HOP)


def read_subjects(file: Source) -> Iterator[tuple[str, pd.DataFrame]]:
    table = read_table(file, numbers=AXES + TIMES, texts=TEXTS, optional=TIMES + TEXTS)
    table["t"] = table["t"].fillna(table["time"])
    labels = table["activity"].str.normalize("NFKC").str.lower().fillna("")
    table["activity"] = labels.mask(labels.str.contains("_to_"), "")  # as in sit_to_stand
    for name, rows in table.groupby(table["subject"].ffill().fillna(file.name), sort=False):
        if not rows[AXES].abs().sum(axis=1, skipna=False).median() > 0:
            raise file.error("x, y and z are empty or zero from here on", rows.index[0])
        if abs((step := rows["t"].diff().median()) - 0.02) > 0.002:
            raise file.error(f"t advances by {step:g} a row, not 0.02 s; resample it to 50 Hz")
        yield str(name), rows
