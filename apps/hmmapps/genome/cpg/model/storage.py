"""Convert a model to and from the contents of a `.hmmz` file, and summarise it."""

from typing import Any

from hmmapps import Metrics
from hmmapps.genome.cpg.model import island_model, textbook
from hmmapps.genome.cpg.model.calling import Model
from hmmapps.genome.cpg.model.steps.extents import SPACINGS
from hmmapps.genome.cpg.model.steps.observations import N_SYMBOLS, name_symbols
from hmmapps.genome.cpg.model.steps.repeats import RepeatKmers
from hmmcore import HMM, Categorical


def pack(model: Model) -> dict[str, Any]:
    """The file names the symbols, for `hmm inspect`. In memory they are codes, which are faster."""
    if isinstance(model, textbook.TextbookModel):
        return {"textbook": _with_symbols(model.hmm, list("ACGT"))}
    return {
        "hmm": _with_symbols(model.hmm, name_symbols()),
        "repeats": model.repeats.kmers,
        "spacing": model.spacing,
        "reads_case": model.reads_case,
    }


def unpack(content: dict[str, Any]) -> Model:
    """Rebuild a model. The file is untrusted, so contents that do not fit raise ValueError."""
    if "textbook" in content:
        return textbook.TextbookModel(_check_hmm(content["textbook"], textbook.STATES, len("ACGT")))
    hmm = _check_hmm(content["hmm"], island_model.STATES, N_SYMBOLS)
    if not (hmm.emissions.probabilities > 0).all():
        raise ValueError("each state must be able to emit each symbol")
    # The first release's files have neither entry, and keep their islands.
    spacing, reads_case = content.get("spacing"), content.get("reads_case", False)
    if spacing is not None and (type(spacing) is not int or spacing not in SPACINGS):
        raise ValueError(f"its spacing must be a whole number from {SPACINGS[0]} to {SPACINGS[-1]}")
    return island_model.IslandModel(hmm, RepeatKmers(content["repeats"]), spacing, bool(reads_case))


def summarise(model: Model) -> Metrics:
    if isinstance(model, textbook.TextbookModel):
        return {"model": "the textbook HMM, with a step for each base"}
    gaps = f"CpGs are over {model.spacing} bases apart on average"
    return {
        "model": "an HMM with a step for each CpG",
        "repeats": f"recognised by {len(model.repeats.kmers):,} 16-mers"
        + ", and by lower case" * model.reads_case,
        "islands_end": f"where {gaps if model.spacing else 'the posterior falls'}",
    }


def _check_hmm(hmm: object, states: tuple[str, ...], n_symbols: int) -> HMM:
    """Check the states and the number of symbols, and return a copy that takes their codes."""
    if not isinstance(hmm, HMM) or tuple(hmm.states or ()) != states:
        raise ValueError(f"it holds no HMM with the states {', '.join(states)}")
    if not isinstance(hmm.emissions, Categorical) or hmm.emissions.n_symbols != n_symbols:
        raise ValueError(f"its states must emit {n_symbols} symbols")
    return _with_symbols(hmm, None)


def _with_symbols(hmm: HMM, symbols: list[str] | None) -> HMM:
    """Return a copy that emits these symbols, or else codes, and treats any other as missing."""
    family = Categorical(hmm.emissions.probabilities, symbols, unseen="missing")
    return HMM(hmm.start, hmm.transitions, family, states=hmm.states)
