"""Accuracy against given tags, with checks that the comparison is a fair one."""

from collections import Counter
from collections.abc import Iterable

from hmmapps import BadInputError, Metrics, ratio, warn
from hmmapps.pos.conllu import with_tags_from
from hmmapps.pos.sentence import Sentence, batches
from hmmapps.pos.tagger import Tagger, fingerprint

# Held-out text repeats a few training sentences ("Thanks ."), and has a few new tags.
MOST_SEEN_IN_TRAINING = 0.1
MOST_FOREIGN_TAGS = 0.05


def score_tagger(tagger: Tagger, sentences: Iterable[Sentence]) -> Metrics:
    """Tokens without a tag are context, and are not scored."""
    tags, training = set(tagger.tags), set(tagger.training_fingerprints.tolist())
    count: Counter[str] = Counter()
    for batch in batches(with_tags_from(sentence, tagger.column) for sentence in sentences):
        for truth, guess in zip(batch, tagger.tag(batch), strict=True):
            scored = len(truth.tags) - truth.tags.count(None)
            count["sentences"] += scored > 0
            count["untagged"] += len(truth.tags) - scored
            count["seen"] += scored * (fingerprint(truth) in training)
            for word, tag, guessed in zip(truth.words, truth.tags, guess.tags, strict=True):
                if tag is not None:
                    kind = "known" if tagger.knows(word) else "unknown"
                    count[kind] += 1
                    count[f"{kind} right"] += tag == guessed
                    count["foreign"] += tag not in tags

    tokens = count["known"] + count["unknown"]
    if not tokens:
        raise BadInputError(
            "the input has no tags to score against; give token TAB tag lines, a corpus, "
            f"or CoNLL-U with its {tagger.column.upper()} column filled"
        )
    _check_fairness(foreign=count["foreign"] / tokens, seen=count["seen"] / tokens)
    return {
        "accuracy": (count["known right"] + count["unknown right"]) / tokens,
        "known_accuracy": ratio(count["known right"], count["known"]),
        "unknown_accuracy": ratio(count["unknown right"], count["unknown"]),
        "sentences": count["sentences"],
        "tokens": tokens,
        "unknown_tokens": count["unknown"],
        "untagged_tokens": count["untagged"],
        "tokens_in_training_sentences": count["seen"],
    }


def _check_fairness(foreign: float, seen: float) -> None:
    other_tags = f"{foreign:.0%} of the tokens have a tag that the model lacks"
    if foreign > 0.5:
        raise BadInputError(f"{other_tags}; train and evaluate with the same --tagset")
    if foreign > MOST_FOREIGN_TAGS:
        warn(f"{other_tags}; the tag sets may differ")
    if seen > MOST_SEEN_IN_TRAINING:
        warn(f"not a held-out score: {seen:.0%} of the tokens are in training sentences")
