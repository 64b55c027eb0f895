"""The adapter of `hmm speech`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hmm_speech.utterances import SILENCE
from hmmapps import (
    BadInputError,
    Labelled,
    Labeller,
    Recording,
    SequenceAdapter,
    Source,
    Writer,
    lazy_imports,
    track,
)

with lazy_imports():
    import hmmcore
    from hmm_speech import plot, reading, report, training
    from hmmapps import reports

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Part = Annotated[Literal["train", "test"] | None, "As FSDD divides them: *_0 to *_4 are the test."]


class Speech(SequenceAdapter):
    name = "speech"
    summary = "Recognise spoken words, such as strings of digits."
    input_help = "WAV files, folders or tar archives of them, or `fsdd`. 3-1_ann.wav says 3, 1."

    def read(self, source: Source, *, part: Part = None) -> Iterator[Recording]:
        return reading.read_utterances(source, part)

    def convert(self, data: Any) -> Iterable[Recording]:
        """Accept one or several results of `utterance`."""
        items = list(super().convert(data))
        if any(item.extra is None for item in items):
            raise BadInputError("pass samples through hmm_speech.utterance, with their rate")
        return items

    def fit(
        self,
        items: Iterable[Recording],
        labels: Any,
        *,
        states: Annotated[int | None, "States in a word, each 10 ms or more; 12 if unset."] = None,
        components: Annotated[int, "Mixture components in a state."] = 6,
        seed: Annotated[int, "The random seed of the added noise and starting values."] = 0,
    ) -> Labeller:
        recordings = list(track(items, "reading"))
        return training.train_word_loop(
            recordings, 12 if states is None else states, components, seed
        )

    def predict(self, model: Labeller | hmmcore.HMM, item: Recording) -> Labelled:
        result = super().predict(model, item)
        return replace(result, segments=[s for s in result.segments if s.label != SILENCE])

    def writers(self) -> Mapping[str, Writer[Labelled]]:
        usual = super().writers()
        return {".txt": usual[".txt"], ".tsv": usual[".tsv"]}

    def draw(self, figure: Figure, results: list[Labelled]) -> None:
        plot.draw_words(figure, results[0])

    def report(self) -> reports.Report:
        return report.SpeechReport(self)


adapter = Speech()
