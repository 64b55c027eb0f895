"""How a shipped model is trained: on gold and model-labelled text, each with and without case."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from hmmapps.pos.data.sentence import Sentence, flatten_sentences
from hmmapps.pos.model.bio import BioTagset
from hmmapps.pos.model.corpus import build_corpus
from hmmapps.pos.model.hybrid import HybridModel, train_hybrid
from hmmapps.pos.model.hybrid.calibration import fit_calibration
from hmmapps.pos.model.hybrid.kernels.candidates import LOG_PRIOR, LOG_PROB
from hmmapps.pos.model.hybrid.lexicon import make_type_table
from hmmapps.pos.model.hybrid.respelling import HANDLE, HASHTAG, SMILEY, fold_case, standardise
from hmmapps.pos.model.hybrid.training.lexicon import prune_features
from hmmapps.pos.spans import OUTSIDE
from hmmcore.arrays import Floats

EMOTICONS = ":-) :( :-( ;) ;-) :D :-D :P :p :-P :o :/ :'( :)) (: =) =D <3 ^_^ ^^ -_- xD XD".split()  # noqa: SIM905
CLITICS = {"n't", "'s", "'m", "'re", "'ve", "'ll", "'d"}
_WEIGHT_STEP, _LOG_STEP = 3, 8  # in the units of a model file
_MIN_FEATURE_WEIGHT = 0.25
_MIN_POSTERIOR = 0.8
_MIN_RATIO = 0.001


def train_model(
    gold: list[Sentence],
    held_out: list[Sentence],
    *,
    silver: Sequence[Sentence] = (),
    invented: Sequence[Sentence] = (),
    ends_on_gold: bool = False,
) -> HybridModel:
    """Train a model that reads text with and without case.

    Args:
        gold: Sentences with reliable tags.
        held_out: More of those, to calibrate the confidences.
        silver: Model-labelled sentences. Only half get a copy without case, to keep the file small.
        invented: Sentences that count as gold, but whose words stay out of the lexicon.
        ends_on_gold: Whether the last epochs leave out `silver`, to unlearn its conventions.
    """
    sentences = [*invented, *gold, *silver]
    n_trusted = len(invented) + len(gold)
    corpus = build_corpus(_add_caseless_copies(sentences, n_trusted))
    model = train_hybrid(
        corpus,
        BioTagset(corpus.tags, "IOB2").constraints if OUTSIDE in corpus.tags else None,
        n_trusted=2 * n_trusted if ends_on_gold else 0,
        n_uncounted=2 * len(invented),
        min_ratio=_MIN_RATIO,
    )
    model = replace(_shrink(model), respells=True)

    words, lengths = flatten_sentences(s.words for s in held_out)
    tags = np.array([model.tags.index(tag) if tag else -1 for s in held_out for tag in s.tags])
    lattice = model.lattice(words, np.array(lengths))
    calibration = fit_calibration(lattice, tags, model.unknown_word_model.outside)
    return replace(model, calibration=calibration)


def _shrink(model: HybridModel) -> HybridModel:
    """Round and prune the parameters. That halves the file, and changes few tags."""
    weights = np.rint(model.context.weights / _WEIGHT_STEP) * _WEIGHT_STEP
    attributes, tags, tag_stats = model.known
    tag_stats = tag_stats.copy()
    for column in LOG_PROB, LOG_PRIOR:
        tag_stats[..., column] = np.rint(tag_stats[..., column] / _LOG_STEP) * _LOG_STEP
    return replace(
        model,
        known=make_type_table(attributes, tags, tag_stats),
        unknown_word_model=prune_features(model.unknown_word_model, _MIN_FEATURE_WEIGHT),
        context=replace(model.context, weights=weights.clip(-127, 127).astype(np.int8)),
    )


def _add_caseless_copies(sentences: list[Sentence], n_trusted: int) -> Iterator[Sentence]:
    """Yield each sentence with and without case. Those without often lose apostrophes too."""
    rng = random.Random(0)
    for number, sentence in enumerate(sentences):
        words = standardise(sentence.words)
        bare = [word.replace("'", "") if word.lower() in CLITICS else word for word in words]
        yield Sentence(bare if rng.random() < 0.1 else words, sentence.tags)
        if number < n_trusted or number % 2:
            yield Sentence(fold_case(bare if rng.random() < 0.4 else words), sentence.tags)


def add_social_tokens(
    sentences: list[Sentence], name: str, symbol: str, hashtag: str
) -> list[Sentence]:
    """Give a few sentences the handles, emoticons and hashtags that treebanks lack.

    The other arguments are the tags of those three.
    """
    rng, result = random.Random(0), []
    for sentence in sentences:
        tokens, draw = sentence.pairs, rng.random()
        if draw < 0.01:
            tokens.insert(0, (HANDLE, name))
        elif draw < 0.02:
            tokens.append((HASHTAG, hashtag))
        elif draw < 0.03:
            tokens.append((SMILEY, symbol))
        elif draw < 0.05:
            tokens.append((rng.choice(EMOTICONS), symbol))
        result.append(Sentence([word for word, _ in tokens], [tag for _, tag in tokens]))
    return result


def _compute_posteriors(model: HybridModel, sentences: list[Sentence]) -> Floats:
    """Return P(tag | sentence) for all the tokens, (n_tokens, n_tags)."""
    words, lengths = flatten_sentences(s.words for s in sentences)
    lattice = model.lattice(words, np.array(lengths))
    posteriors = np.zeros((len(words), len(model.tags)))
    tokens = np.repeat(np.arange(len(words)), np.diff(lattice.offsets))
    posteriors[tokens, lattice.labels] = lattice.posterior(model.beam).candidates
    return posteriors


def relabel(sentences: list[Sentence], gold: list[Sentence]) -> list[Sentence]:
    """Replace noisy tags, of any set, by those of `gold`. Uncertain tokens and handles get none.

    A teacher's posteriors are multiplied by P(noisy tag | tag), as estimated from those same
    posteriors. That evidence counts for half where the teacher knows the word.
    """
    teacher = train_hybrid(build_corpus(gold))
    posteriors, noisy = _compute_posteriors(teacher, sentences), build_corpus(sentences)
    counts = np.full((len(noisy.tags) + 1, len(teacher.tags)), 0.5)
    np.add.at(counts, noisy.tag_ids, posteriors)
    evidence = counts / counts[:-1].sum(axis=0)
    evidence[-1] = 1  # for the tokens without a tag
    powers = np.where(teacher.knows(noisy.vocabulary), 0.5, 1)[noisy.word_ids, None]
    posteriors = (posteriors + 1e-4) * evidence[noisy.tag_ids] ** powers
    is_sure = posteriors.max(axis=1) > _MIN_POSTERIOR * posteriors.sum(axis=1)
    is_sure &= (np.array(standardise(noisy.vocabulary), object) != HANDLE)[noisy.word_ids]
    names = np.array([*teacher.tags, None], object)
    tags = iter(names[np.where(is_sure, posteriors.argmax(axis=1), -1)])
    return [Sentence(s.words, list(islice(tags, len(s.words)))) for s in sentences]
