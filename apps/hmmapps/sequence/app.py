"""`SequenceAdapter`: every hook of the contract but `read`, filled in for the common case."""

from collections.abc import Iterable, Iterator, Mapping
from contextvars import copy_context
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from hmmapps.adapter.contract import Adapter
from hmmapps.console.progress import track
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import Writer
from hmmapps.metrics import Metrics
from hmmapps.sequence import evaluation as scoring
from hmmapps.sequence import writing
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Labelled, Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmcore import HMM, Emissions

StatesOption = Annotated[
    int | None, "How many states to find; with labels, how many each label has."
]
SeedOption = Annotated[int, "Seeds the starting values."]


class SequenceAdapter(Adapter[Recording, "Labeller | HMM", Labelled]):
    """An adapter whose rows get their labels from one HMM.

    Give it a `name`, a `summary` and a `read` that yields `Recording`s.
    """

    n_states: ClassVar[int] = 2
    """How many states to find where there are no labels."""
    states_per_label: ClassVar[int] = 1
    left_to_right: ClassVar[bool] = False
    """Whether a label's states are passed through in order, like the sounds of a word."""
    learns_from_unlabelled: ClassVar[bool] = True
    """False if rows without a label may be of some other kind, and must not shape the states."""
    family_options: ClassVar[Mapping[str, Any]] = {}
    """Options of `hmmcore.fit`, such as `{"covariance": "diagonal"}`."""

    def family(self, recordings: list[Recording]) -> "type[Emissions]":
        """The emission family: by default `Categorical` for text, and `Gaussian` for numbers."""
        import numpy as np

        from hmmcore import Categorical, Gaussian

        arrays = (np.asarray(recording.observations) for recording in recordings)
        texts = (isinstance(v, str) for x in arrays if x.dtype.kind in "OU" for v in x.flat)
        return Categorical if any(texts) else Gaussian

    def convert(self, data: Any) -> Iterable[Recording]:
        """A `Recording`, a list or an iterator of them, or one sequence of observations."""
        if isinstance(data, Iterator):
            data = list(data)
        if isinstance(data, list) and data and isinstance(data[0], Recording):
            return data
        return [data if isinstance(data, Recording) else Recording(data)]

    def fit(
        self,
        items: Iterable[Recording],
        labels: Any,
        *,
        states: StatesOption = None,
        seed: SeedOption = 0,
    ) -> "Labeller | HMM":
        import hmmcore
        from hmmapps.sequence import training

        recordings = list(track(items, "reading"))
        if not recordings:
            raise BadInputError("the input has no observations to learn from")
        fit = partial(hmmcore.fit, family=self.family(recordings), seed=seed, **self.family_options)
        sizes = self.n_states, self.states_per_label
        return training.trained(
            recordings, fit, states, *sizes, self.left_to_right, self.learns_from_unlabelled
        )

    def predict(self, model: "Labeller | HMM", item: Recording) -> Labelled:
        return Labeller.of(model).decode(item)

    def predict_many(
        self, model: "Labeller | HMM", items: Iterable[Recording], **options: Any
    ) -> Iterator[Labelled]:
        """A recording for each thread at a time, so `predict` must be safe to call from several."""
        from concurrent.futures import ThreadPoolExecutor

        from hmmcore import get_threads

        waiting, predict = iter(items), partial(self.predict, model, **options)
        with ThreadPoolExecutor(get_threads()) as pool:
            while batch := list(islice(waiting, get_threads())):
                # The context says where messages go.
                jobs = [pool.submit(copy_context().run, predict, item) for item in batch]
                yield from (job.result() for job in jobs)

    def score(self, model: "Labeller | HMM", items: Iterable[Recording], labels: Any) -> Metrics:
        results = list(track(self.predict_many(model, items), "labelling"))
        return scoring.score_model(Labeller.of(model), results)

    def writers(self) -> Mapping[str, Writer[Labelled]]:
        return {
            ".tsv": writing.write_segments,
            ".csv": writing.write_rows,
            ".txt": writing.write_transcripts,
        }

    def pack(self, model: "Labeller | HMM") -> dict[str, Any]:
        return dict(vars(Labeller.of(model)))

    def unpack(self, content: dict[str, Any]) -> Labeller:
        return Labeller(**content)

    def draw(self, figure: "Figure", results: list[Labelled]) -> None:
        from hmmapps.sequence.plot import draw_labelled

        draw_labelled(figure, results[0])

    def draw_scores(self, figure: "Figure", metrics: Metrics) -> None:
        from hmmapps.sequence.plot import draw_label_scores

        draw_label_scores(figure, metrics)
