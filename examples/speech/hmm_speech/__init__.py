"""`hmm speech`: the words in WAV files, from a small vocabulary such as the digits."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hmmapps import (
    BadInputError,
    Labelled,
    Labeller,
    Recording,
    SequenceAdapter,
    Source,
    Writer,
    track,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmapps.reports import Report
    from hmmcore import HMM

SILENCE = "(silence)"
TEST_ENDINGS = ("_0", "_1", "_2", "_3", "_4")
Part = Annotated[Literal["train", "test"] | None, "As FSDD divides them: *_0 to *_4 are the test."]


class Speech(SequenceAdapter):
    name = "speech"
    summary = "Recognise spoken words, such as strings of digits."
    input_help = "WAV files, folders or tar archives of them, or `fsdd`. 3-1_ann.wav says 3, 1."

    def read(self, source: Source, *, part: Part = None) -> Iterator[Recording]:
        from hmm_speech.reading import sounds

        for name, samples, rate in sounds(source):
            stem = PurePath(name.removesuffix(".gz")).stem
            if part in (None, "test" if stem.endswith(TEST_ENDINGS) else "train"):
                words, mark, _ = stem.partition("_")
                yield utterance(samples, rate, words.split("-") if mark and words else None, name)

    def convert(self, data: Any) -> Iterable[Recording]:
        """What `utterance` returns, or several of those."""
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
        components: Annotated[int, "Gaussians in a state."] = 6,
        seed: Annotated[int, "Seeds the added noise and the starting values."] = 0,
    ) -> Labeller:
        from hmm_speech.training import word_loop

        recordings = list(track(items, "reading"))
        return word_loop(recordings, 12 if states is None else states, components, seed)

    def predict(self, model: "Labeller | HMM", item: Recording) -> Labelled:
        result = super().predict(model, item)
        return replace(result, segments=[s for s in result.segments if s.label != SILENCE])

    def writers(self) -> Mapping[str, Writer[Labelled]]:
        usual = super().writers()
        return {".txt": usual[".txt"], ".tsv": usual[".tsv"]}

    def draw(self, figure: "Figure", results: list[Labelled]) -> None:
        from hmm_speech.drawing import draw_words

        draw_words(figure, results[0])

    def report(self) -> "Report":
        from hmm_speech.report import SpeechReport

        return SpeechReport(self)


def utterance(samples: Any, rate: int, words: list[str] | None = None, name: str = "") -> Recording:
    """One channel of sound, and the words in it if they are known, as an input of the verbs."""
    from hmm_speech.features import at_our_rate, features

    samples = at_our_rate(samples, rate)
    return Recording(features(samples), name=name, transcript=words, extra=samples)


adapter = Speech()
