"""Attributes and features of a word type, computed from its characters and from the lexicon.

Attributes (suffixes, shape, ambiguity class, ...) fill the templates of `context_features.py`.
Features are the input of the unknown-word model.
"""

from hmmapps.pos.model.hybrid.kernels.hashing import find, hash_append, hash_key, hash_prepend
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array
from hmmcore.kernels.jit import inlined_int64

Characters = tuple[Array, Array, Array]
"""`(ends, lower, classes)`: word `w` has the characters `ends[w]:ends[w + 1]` of the other two.

`lower` is the lower case. A class is `A`, `a`, `0`, a script, or the character itself.
"""

LexiconArrays = tuple[Characters, Array, Array, Array]
"""The lexicon's characters, attributes, hash table of lower-case forms, and summaries."""

LOWER, CHAR_CLASS = range(2)
"""The columns of `char_table`, which has a row per code point. Class 0 means not yet filled in."""

(
    WORD,
    CASED,
    SUFFIX1,
    SUFFIX2,
    SUFFIX3,
    SHAPE,
    INITIAL,
    LOWERCASE_COUNT,
    BEST_TAG,
    AMBIGUITY_CLASS,
) = range(10)
N_ATTRIBUTES = 10

COUNT, FIRST_TAG, SECOND_TAG, FIRST_FRACTION = range(4)
"""The columns of a known word's summary. SECOND_TAG is -1 if it has under a tenth of the count."""

MAX_FEATURES = 56

_LOWER_CASE, _DIGIT = ord("a"), ord("0")


@kernel
def copy_characters(
    codes: Array, starts: Array, words: Array, char_table: Array, chars: Characters
) -> bool:
    """Fill `chars` with the characters of the tokens at the positions `words`, (n,).

    (lower[i], classes[i]) = char_table[code], for each code in codes[starts[t]:starts[t + 1] - 1]
    of each such token t. Returns False if `char_table`, (n_code_points, 2), lacks one of them.
    """
    ends, lower, classes = chars
    end, is_complete = 0, True
    ends[0] = 0
    for row in range(len(words)):
        for code in codes[starts[words[row]] : starts[words[row] + 1] - 1]:
            lower[unsigned(end)] = char_table[code, LOWER]
            classes[unsigned(end)] = char_table[code, CHAR_CLASS]
            end, is_complete = end + 1, is_complete & (char_table[code, CHAR_CLASS] != 0)
        ends[row + 1] = end
    return is_complete


@inlined
def _hash_shape(classes: Array, begin: int, end: int, repeats: int, max_length: int) -> int:
    """Hash the word's character classes, with runs cut to `repeats` and all to `max_length`."""
    shape, length, run = unsigned(0), 0, 0
    for index in range(begin, end):
        run = run + 1 if index > begin and classes[index] == classes[index - 1] else 1
        if run <= repeats and length < max_length:
            shape, length = hash_append(shape, classes[index]), length + 1
    return shape


@inlined
def _hash(lower: Array, begin: int, end: int) -> int:
    text = unsigned(0)
    for index in range(begin, end):
        text = hash_append(text, lower[index])
    return text


@kernel
def compute_attributes(chars: Characters, attributes: Array) -> None:
    """Fill in the columns of `attributes`, (n_words, N_ATTRIBUTES), that need no lexicon.

    WORD = hash(lower case)            SHAPE = hash(first 4 runs of character classes)
    CASED = hash(lower case, shape)    SUFFIXk = hash(last k characters)
    INITIAL = the class of the first character
    """
    ends, lower, classes = chars
    for word in range(len(attributes)):
        begin, end = ends[word], ends[word + 1]
        text, shape = _hash(lower, begin, end), _hash_shape(classes, begin, end, 1, 4)
        attributes[word, WORD] = hash_key(0, text, 0, 0)
        attributes[word, CASED] = hash_key(1, text, shape, 0)
        for length in range(1, 4):
            attributes[word, SUFFIX1 + length - 1] = hash_key(
                0, _hash(lower, max(begin, end - length), end), 0, 0
            )
        attributes[word, SHAPE] = hash_key(0, shape, 0, 0)
        attributes[word, INITIAL] = classes[begin] if end > begin else 0


@inlined
def _find_case_variant(known_attributes: Array, first: int, itself: int) -> int:
    """Return the commonest other known word that differs only in case, or -1."""
    if first < 0 or first != itself:
        return first
    follows = first + 1 < len(known_attributes)
    return (
        first + 1
        if follows and known_attributes[first + 1, WORD] == known_attributes[first, WORD]
        else -1
    )


@kernel
def count_lowercase_forms(known: LexiconArrays, are_known: bool, attributes: Array) -> None:
    """Fill in LOWERCASE_COUNT in `attributes`, (n_words, N_ATTRIBUTES).

    The value is [n > 0] + [n > 2] + [n > 9], where n is the summed count of the word's other case
    variants that have a lower-case initial. `are_known` says that row w is lexicon word w.
    """
    _, known_attributes, forms, summaries = known
    for word in range(len(attributes)):
        form, count = find(forms, attributes[word, WORD]), 0
        while (
            0 <= form < len(known_attributes)
            and known_attributes[form, WORD] == attributes[word, WORD]
        ):
            if known_attributes[form, INITIAL] == _LOWER_CASE and not (are_known and form == word):
                count += summaries[form, COUNT]
            form += 1
        attributes[word, LOWERCASE_COUNT] = (count > 0) + (count > 2) + (count > 9)


@inlined
def _common_prefix_length(lower: Array, begin: int, end: int, known: Characters, other: int) -> int:
    first, shared = known[0][other], 0
    max_length = min(end - begin, known[0][other + 1] - first)
    while (
        shared < max_length
        and lower[unsigned(begin + shared)] == known[1][unsigned(first + shared)]
    ):
        shared += 1
    return shared


@inlined
def _bisect_lexicon(lower: Array, begin: int, end: int, known: Characters) -> int:
    """Return how many known words sort before this one, by binary search."""
    known_ends, known_lower, _ = known
    low, high = 0, len(known_ends) - 1
    while low < high:
        middle = (low + high) >> 1
        shared = _common_prefix_length(lower, begin, end, known, middle)
        theirs = known_ends[middle] + shared
        if begin + shared < end and (
            theirs == known_ends[middle + 1] or known_lower[theirs] < lower[begin + shared]
        ):
            low = middle + 1
        else:
            high = middle
    return low


@inlined_int64
def _add_feature(features: Array, count: int, template: int, a: int, b: int, c: int) -> int:
    if count == MAX_FEATURES:
        return count
    features[count] = hash_key(template, a, b, c)
    return count + 1


@inlined
def _add_affix_features(chars: Characters, word: int, attributes: Array, features: Array) -> int:
    """Write the bias, shape, length, suffix and prefix features, and return their number."""
    ends, lower, classes = chars
    begin, end, initial = ends[word], ends[word + 1], attributes[word, INITIAL]
    count = _add_feature(features, 0, 1, 0, 0, 0)
    count = _add_feature(features, count, 2, _hash_shape(classes, begin, end, 2, 8), 0, 0)
    count = _add_feature(features, count, 3, attributes[word, SHAPE], 0, 0)
    count = _add_feature(features, count, 4, min(end - begin, 12), initial, 0)
    suffix, power, prefix = unsigned(0), unsigned(1), unsigned(0)
    for length in range(1, min(end - begin, 6) + 1):
        suffix, power = hash_prepend(suffix, power, lower[end - length])
        prefix = hash_append(prefix, lower[begin + length - 1])
        count = _add_feature(features, count, 5, suffix, 0, 0)
        if length <= 3:
            count = _add_feature(features, count, 6, suffix, initial, 0)
        if length <= 4:
            count = _add_feature(features, count, 7, prefix, 0, 0)
        if length == 2 and end - begin > 4:
            count = _add_feature(features, count, 8, prefix, suffix, 0)
    return count


@inlined
def _add_stem_features(
    chars: Characters,
    word: int,
    forms: Array,
    known_attributes: Array,
    summaries: Array,
    features: Array,
    count: int,
) -> int:
    """Add features from the known words that this one begins or ends with."""
    ends, lower, classes = chars
    begin, end = ends[word], ends[word + 1]
    initial = classes[begin] if end > begin else 0
    stem, head_tag, head_length = unsigned(0), -1, 0
    for cut in range(begin + 1, end):
        stem, is_separator = hash_append(stem, lower[cut - 1]), classes[cut] < _DIGIT
        is_inflection = cut - begin >= 2 and end - cut <= 4
        if not (is_separator or is_inflection or 4 <= cut - begin <= 12):
            continue
        found = find(forms, hash_key(0, stem, 0, 0))
        if found < 0:
            continue
        tag = summaries[found, FIRST_TAG]
        if is_inflection:
            count = _add_feature(features, count, 9, _hash(lower, cut, end), tag, 0)
            count = _add_feature(
                features, count, 10, end - cut, tag, initial << 8 | known_attributes[found, INITIAL]
            )
        if is_separator or (head_length >= 0 and not is_inflection):
            head_tag, head_length = tag, -1 if is_separator else min(cut - begin, 6)
    if head_tag >= 0:
        count = _add_feature(features, count, 20, head_tag, head_length, initial)
    suffix, power, tag, length = unsigned(0), unsigned(1), -1, 0
    for cut in range(end - 1, max(begin, end - 13), -1):
        suffix, power = hash_prepend(suffix, power, lower[cut])
        is_separator = classes[cut - 1] < _DIGIT  # A hyphen, a slash, an apostrophe and the like.
        found = find(forms, hash_key(0, suffix, 0, 0)) if is_separator or end - cut > 3 else -1
        if found >= 0:
            tag, length = summaries[found, FIRST_TAG], 0 if is_separator else min(end - cut, 6)
        if is_separator:
            break
    return _add_feature(features, count, 11, tag, length, initial) if tag >= 0 else count


@inlined
def extract_features(
    chars: Characters,
    attributes: Array,
    are_known: bool,
    lexicon: LexiconArrays,
    all_features: Array,
    counts: Array,
) -> None:
    """Write each word's feature keys for the unknown-word model.

    all_features[w, :counts[w]] = hash_key(template, values), for these templates:

        1-8       bias, shape, length, suffixes of up to 6 characters and prefixes of up to 4
        9-11, 20  the tags of known words that it begins or ends with (stems and compounds)
        12-15     the tags of its commonest case variant
        16-18     the tags and suffixes of its alphabetical neighbours in the lexicon
        19        character trigrams

    `all_features` is (n_words, MAX_FEATURES) and `counts` is (n_words,). With `are_known`, word w
    is lexicon word w, and its own entry is not used. The lexicon is sorted by lower case with the
    commonest variant first, which is the one that `forms` finds.
    """
    (ends, lower, _), (known, known_attributes, forms, summaries) = chars, lexicon
    for word in range(len(attributes)):
        begin, end, features = ends[word], ends[word + 1], all_features[word]
        initial, shape = attributes[word, INITIAL], attributes[word, SHAPE]
        count = _add_affix_features(chars, word, attributes, features)
        count = _add_stem_features(chars, word, forms, known_attributes, summaries, features, count)

        first = find(forms, attributes[word, WORD])
        other = _find_case_variant(known_attributes, first, word if are_known else -1)
        if other < 0:
            count = _add_feature(features, count, 12, initial, 0, 0)
        else:
            frequency = summaries[other, COUNT]
            for column in range(FIRST_TAG, SECOND_TAG + 1):
                tag = summaries[other, column]
                fraction = summaries[other, FIRST_FRACTION] if column == FIRST_TAG else 0
                if tag >= 0:
                    count = _add_feature(features, count, 13, tag, initial, fraction)
                    count = _add_feature(
                        features,
                        count,
                        14,
                        tag,
                        (frequency > 1) + (frequency > 3) + (frequency > 7),
                        0,
                    )
                    count = _add_feature(
                        features, count, 15, tag, shape, known_attributes[other, SHAPE]
                    )

        # Its neighbours in the alphabet are often other inflections of the same stem.
        before = after = first if first >= 0 else _bisect_lexicon(lower, begin, end, known)
        while (
            after < len(known_attributes)
            and known_attributes[after, WORD] == attributes[word, WORD]
        ):
            after += 1
        for rank in range(4):
            other = before - 1 - rank if rank < 2 else after + rank - 2
            if 0 <= other < len(known_attributes):
                shared = _common_prefix_length(lower, begin, end, known, other)
                rest, theirs = end - begin - shared, known[0][other] + shared
                if shared >= 3 and rest <= 5:
                    tag, suffix = summaries[other, FIRST_TAG], _hash(lower, begin + shared, end)
                    stop = known[0][other + 1]
                    their_suffix = (
                        _hash(known[1], theirs, stop) if stop - theirs < 5 else unsigned(1)
                    )
                    count = _add_feature(
                        features, count, 16, tag, min(shared, 7) * 4 + min(rest, 3), initial
                    )
                    count = _add_feature(features, count, 17, suffix, their_suffix, 0)
                    count = _add_feature(features, count, 18, suffix, tag, 0)

        for middle in range(begin + 1, end - 3):
            count = _add_feature(features, count, 19, _hash(lower, middle, middle + 3), 0, 0)
        counts[word] = count


@kernel
def extract_known_features(lexicon: LexiconArrays, all_features: Array, counts: Array) -> None:
    """Apply `extract_features` to the lexicon's own words."""
    extract_features(lexicon[0], lexicon[1], True, lexicon, all_features, counts)
