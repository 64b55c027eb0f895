"""The output formats of a `SequenceAdapter`: rows, segments and transcripts."""

import csv
from collections.abc import Iterable
from typing import TextIO

from hmmapps.console.user_text import as_cell, printable
from hmmapps.sequence.recording import Labelled


def write_rows(results: Iterable[Labelled], file: TextIO) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["recording", "row", "label", "probability"])
    for result in results:
        name = as_cell(result.recording.name)
        for label, start, end in result.segments:
            cell, posterior = as_cell(label), result.probabilities[start:end].tolist()
            table.writerows([name, row, cell, f"{p:.4f}"] for row, p in enumerate(posterior, start))


def write_segments(results: Iterable[Labelled], file: TextIO) -> None:
    table = csv.writer(file, delimiter="\t", lineterminator="\n")
    table.writerow(["recording", "start", "end", "label", "probability"])
    for result in results:
        name = as_cell(result.recording.name)
        for label, start, end in result.segments:
            mean = result.probabilities[start:end].mean()
            table.writerow([name, start, end, as_cell(label), f"{mean:.4f}"])


def write_transcripts(results: Iterable[Labelled], file: TextIO) -> None:
    for result in results:
        words = " ".join(result.transcript)
        file.write(f"{printable(result.recording.name)}\t{printable(words)}\n")
