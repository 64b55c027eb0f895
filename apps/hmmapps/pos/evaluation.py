"""Scores against given tags, with checks that the comparison is a fair one.

A token without a tag is context, and is not scored.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import compress, islice
from operator import eq
from statistics import fmean

from hmmapps import (
    BadInputError,
    Metrics,
    Table,
    bootstrap_interval,
    calibration,
    precision_recall_f1,
    ratio,
    scores_by_label,
    warn,
)
from hmmapps.pos.formats.conllu import with_tags_from
from hmmapps.pos.formats.sentence import Sentence, batches
from hmmapps.pos.model.tagger import Tagger, end_to_end, fingerprint
from hmmapps.pos.spans import spans_of, split_tag, tags_of

# Held-out text repeats a few training sentences ("Thanks ."), and has a few new tags.
MOST_SEEN_IN_TRAINING = 0.1
MOST_FOREIGN_LABELS = 0.05
LABELS_SHOWN = 50
CONFUSIONS_SHOWN = 10
EXAMPLES = 3
SENTENCES_AT_ONCE = 500

Spans = Set[tuple[int, int, str]]


def score_tagger(tagger: Tagger, sentences: Iterable[Sentence]) -> Metrics:
    trial, labels = _Trial(tagger), _Tally()
    confused: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    unknown = unknown_right = 0
    for truth, guess, known in _with_known(tagger, trial.run(sentences)):
        actual, predicted = set(), set()
        for place, (tag, given) in enumerate(zip(truth.tags, guess.tags, strict=True)):
            if tag is not None and given is not None:
                actual.add((place, place + 1, tag))
                predicted.add((place, place + 1, given))
                unknown += not known[place]
                unknown_right += not known[place] and tag == given
                if tag != given:
                    confused[tag, given][truth.words[place]] += 1
        labels.add(actual, predicted)
    trial.check_fairness(labels.actual, tagger.tags, "tokens have a tag")
    right, tokens = labels.correct.total(), labels.actual.total()
    return {
        "accuracy": right / tokens,
        "accuracy_interval": labels.interval(),
        "known_accuracy": ratio(right - unknown_right, tokens - unknown),
        "unknown_accuracy": ratio(unknown_right, unknown),
        "sentence_accuracy": labels.share_of_faultless_sentences(),
        "unknown_tokens": unknown,
        **trial.scores(),
        "by_tag": labels.table("tag"),
        "confusions": _confusions(confused, errors=tokens - right),
    }


def _with_known(
    tagger: Tagger, pairs: Iterator[tuple[Sentence, Sentence]]
) -> Iterator[tuple[Sentence, Sentence, list[bool]]]:
    """Which of each sentence's words the tagger knows, asked of many sentences at once."""
    while batch := list(islice(pairs, SENTENCES_AT_ONCE)):
        known = iter(tagger.knows(*end_to_end(truth.words for truth, _ in batch)).tolist())
        for truth, guess in batch:
            yield truth, guess, list(islice(known, len(truth.words)))


def score_entities(tagger: Tagger, sentences: Iterable[Sentence]) -> Metrics:
    """As in conlleval, an entity is right if its first word, last word and type all are."""
    trial, labels = _Trial(tagger), _Tally()
    for truth, guess in trial.run(sentences):
        scored = [tag and given for tag, given in zip(truth.tags, guess.tags, strict=True)]
        labels.add(set(truth.spans), set(spans_of(scored)))
    types = [split_tag(tag)[1] for tag in tagger.tags]
    trial.check_fairness(labels.actual, types, "entities have a type")
    correct, predicted, actual = (
        n.total() for n in (labels.correct, labels.predicted, labels.actual)
    )
    return {
        **precision_recall_f1(correct, predicted, actual),
        "f1_interval": labels.interval(),
        "sentence_accuracy": labels.share_of_faultless_sentences(),
        "entities": actual,
        "predicted_entities": predicted,
        "correct_entities": correct,
        **trial.scores(),
        "by_type": labels.table("type"),
    }


class _Tally:
    """Counts labelled spans. A word's tag is a span of one word, and F1 is then accuracy."""

    def __init__(self) -> None:
        self.correct: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.actual: Counter[str] = Counter()
        self.matched_in_sentence, self.all_in_sentence = array("q"), array("q")

    def add(self, actual: Spans, predicted: Spans) -> None:
        correct = actual & predicted
        self.correct.update(label for _, _, label in correct)
        self.predicted.update(label for _, _, label in predicted)
        self.actual.update(label for _, _, label in actual)
        self.matched_in_sentence.append(2 * len(correct))
        self.all_in_sentence.append(len(actual) + len(predicted))

    def interval(self) -> list[float] | None:
        return bootstrap_interval(self.matched_in_sentence, self.all_in_sentence)

    def share_of_faultless_sentences(self) -> float:
        return fmean(map(eq, self.matched_in_sentence, self.all_in_sentence))

    def table(self, heading: str) -> Table:
        rows = scores_by_label(self.correct, self.predicted, self.actual, heading)
        return Table(rows, LABELS_SHOWN)


class _Trial:
    """Tags the sentences, and keeps what is reported of tags and entities alike."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self.sentences = self.untagged = self.seen = 0
        self.confidences, self.right = array("d"), array("b")

    def run(self, sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, Sentence]]:
        """Each sentence that has a tag, and the tagger's version of it."""
        tagger = self.tagger
        training = set(tagger.training_fingerprints.tolist())
        for batch in batches(with_tags_from(sentence, tagger.column) for sentence in sentences):
            for truth, guess in zip(batch, tagger.tag(batch, confidence=True), strict=True):
                scored = [tag is not None for tag in truth.tags]
                self.untagged += scored.count(False)
                if any(scored):
                    self.sentences += 1
                    self.seen += sum(scored) * (fingerprint(truth) in training)
                    self.confidences.extend(compress(guess.confidences or (), scored))
                    self.right.extend(compress(self._matches(truth, guess), scored))
                    yield truth, guess
        if not self.sentences:
            raise BadInputError(
                "the input has no tags to score against; give token TAB tag lines, a corpus, "
                f"or CoNLL-U with its {tagger.column.upper()} column filled"
            )

    def _matches(self, truth: Sentence, guess: Sentence) -> Iterator[bool]:
        if self.tagger.scheme is None:
            return map(eq, truth.tags, guess.tags)
        # Confidences are about IOB2 tags, whichever scheme either side is written in.
        return map(eq, *(tags_of(side.spans, len(side.words)) for side in (truth, guess)))

    def check_fairness(self, actual: Counter[str], learnt: list[str], subject: str) -> None:
        foreign = ratio(sum(actual[n] for n in actual.keys() - learnt), actual.total()) or 0
        other_labels = f"{foreign:.0%} of the {subject} that the model lacks"
        if foreign > 0.5:
            raise BadInputError(f"{other_labels}; train and evaluate with the same tag set")
        if foreign > MOST_FOREIGN_LABELS:
            warn(f"{other_labels}; the tag sets may differ")
        if (seen := self.seen / len(self.right)) > MOST_SEEN_IN_TRAINING:
            warn(f"not a held-out score: {seen:.0%} of the tokens are in training sentences")

    def scores(self) -> Metrics:
        return {
            "sentences": self.sentences,
            "tokens": len(self.right),
            "untagged_tokens": self.untagged,
            "tokens_in_training_sentences": self.seen,
            "calibration": calibration(self.confidences, self.right),
        }


def _confusions(confused: dict[tuple[str, str], Counter[str]], errors: int) -> Table:
    rows = (
        {
            "actual": tag,
            "predicted": given,
            "count": words.total(),
            "share_of_errors": words.total() / errors,
            "examples": [word for word, _ in words.most_common(EXAMPLES)],
        }
        for (tag, given), words in sorted(confused.items(), key=lambda c: (-c[1].total(), c[0]))
    )
    return Table(rows, CONFUSIONS_SHOWN)
