"""`SequenceAdapter`: implements every hook but `read` for the common case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextvars import copy_context
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from hmmapps.adapter.verbs import Adapter
from hmmapps.console.progress import track
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import Writer
from hmmapps.lazy import lazy_imports
from hmmapps.metrics import Metrics
from hmmapps.sequence import evaluation, writing
from hmmapps.sequence.labeller import Labeller
from hmmapps.sequence.recording import Labelled, Recording

with lazy_imports():
    from concurrent import futures

    import numpy as np

    import hmmcore
    from hmmapps.sequence import plot, training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hmmcore import HMM, Emissions

StatesOption = Annotated[
    int | None, "The number of states; with labels, the number for each label."
]
SeedOption = Annotated[int, "The random seed of the starting values."]


class SequenceAdapter(Adapter[Recording, "Labeller | HMM", Labelled]):
    """An adapter that labels each row of a sequence with one HMM.

    Give it a `name`, a `summary` and a `read` hook that yields `Recording`s.

    Attributes:
        n_states: The number of states when training has no labels.
        states_per_label: The number of states of each label when it has.
        left_to_right: Whether each label's states form a left-to-right (Bakis) chain.
        learns_from_unlabelled: Whether unlabelled rows update the emissions. Set it to False if
            they may belong to none of the labels.
        family_options: Options of `hmmcore.fit`, such as `{"covariance": "diagonal"}`.
    """

    n_states: ClassVar[int] = 2
    states_per_label: ClassVar[int] = 1
    left_to_right: ClassVar[bool] = False
    learns_from_unlabelled: ClassVar[bool] = True
    family_options: ClassVar[Mapping[str, Any]] = {}

    def family(self, recordings: list[Recording]) -> type[Emissions]:
        """Choose the emission family.

        Args:
            recordings: The training data.

        Returns:
            The family's class: by default `Categorical` for text, and `Gaussian` for numbers.
        """
        arrays = (np.asarray(recording.observations) for recording in recordings)
        texts = (isinstance(v, str) for x in arrays if x.dtype.kind in "OU" for v in x.flat)
        return hmmcore.Categorical if any(texts) else hmmcore.Gaussian

    def convert(self, data: Any) -> Iterable[Recording]:
        """Accept a `Recording`, a list or an iterator of them, or one sequence of observations."""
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
    ) -> Labeller | HMM:
        recordings = list(track(items, "reading"))
        if not recordings:
            raise BadInputError("the input has no observations to learn from")
        fit = partial(hmmcore.fit, family=self.family(recordings), seed=seed, **self.family_options)
        sizes = self.n_states, self.states_per_label
        return training.train_labeller(
            recordings, fit, states, *sizes, self.left_to_right, self.learns_from_unlabelled
        )

    def predict(self, model: Labeller | HMM, item: Recording) -> Labelled:
        return Labeller.from_model(model).decode(item)

    def predict_many(
        self, model: Labeller | HMM, items: Iterable[Recording], **options: Any
    ) -> Iterator[Labelled]:
        """Label one recording on each thread, so `predict` must be thread-safe."""
        waiting, predict = iter(items), partial(self.predict, model, **options)
        with futures.ThreadPoolExecutor(hmmcore.get_threads()) as pool:
            while batch := list(islice(waiting, hmmcore.get_threads())):
                # The copied context lets a cluster's worker capture the threads' messages.
                jobs = [pool.submit(copy_context().run, predict, item) for item in batch]
                yield from (job.result() for job in jobs)

    def score(self, model: Labeller | HMM, items: Iterable[Recording], labels: Any) -> Metrics:
        results = list(track(self.predict_many(model, items), "labelling"))
        return evaluation.score_model(Labeller.from_model(model), results)

    def writers(self) -> Mapping[str, Writer[Labelled]]:
        return {
            ".tsv": writing.write_segments,
            ".csv": writing.write_rows,
            ".txt": writing.write_transcripts,
        }

    def pack(self, model: Labeller | HMM) -> dict[str, Any]:
        return dict(vars(Labeller.from_model(model)))

    def unpack(self, content: dict[str, Any]) -> Labeller:
        return Labeller(**content)

    def draw(self, figure: Figure, results: list[Labelled]) -> None:
        plot.draw_labelled(figure, results[0])

    def draw_scores(self, figure: Figure, metrics: Metrics) -> None:
        plot.draw_label_scores(figure, metrics)
