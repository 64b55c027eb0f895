"""Plots a waveform with the recognised words."""

from pathlib import PurePath

import numpy as np
from matplotlib.figure import Figure

from hmm_speech.features import FRAME, RATE
from hmmapps import Labelled, printable

MAX_SECONDS = 20


def draw_words(figure: Figure, result: Labelled) -> None:
    samples = result.recording.extra[: MAX_SECONDS * RATE]
    figure.set_size_inches(10, 2.5)
    axes = figure.subplots()
    axes.plot(np.arange(len(samples)) / RATE, samples, color="0.2", lw=0.4)
    for word, start, end in result.segments:
        if start * FRAME < len(samples):
            span = np.array([start, end]) * FRAME / RATE
            axes.axvspan(*span, facecolor="#cfe3f3", edgecolor="white", lw=2, zorder=0)
            axes.text(span[0], 0.9, f" {printable(word)}", transform=axes.get_xaxis_transform())
    axes.margins(y=0.2)
    axes.set(xlabel="seconds", xlim=(0, len(samples) / RATE), yticks=[])
    axes.set_title(printable(PurePath(result.recording.name).name), loc="left")
