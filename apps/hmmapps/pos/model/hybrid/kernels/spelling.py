"""What a word's spelling says: traits for its neighbours to see, and clues to its own tags.

A spelling is `(ends, lower, kinds)`: word `w` is the characters from `ends[w]` to `ends[w + 1]`,
in lower case, and the kind of each (`A`, `a`, `0`, a script, or the character itself).
"""

from hmmapps.pos.model.hybrid.kernels.hashing import Array, extended, find, key, prefixed
from hmmcore import inlined, kernel, unsigned

Spelling = tuple[Array, Array, Array]

Known = tuple[Spelling, Array, Array, Array]
"""The training words' spelling and traits, a table of their lower case, and their summaries."""

LOWER, KIND = range(2)
"""The columns of `letters`, which has a row for each code point. A kind of 0 is not filled in."""

WORD, CASED, END1, END2, END3, SHAPE, INITIAL, IN_LOWER_CASE, BEST_TAG, AMBIGUITY = range(10)
N_TRAITS = 10

COUNT, FIRST_TAG, SECOND_TAG, FIRST_SHARE = range(4)
"""The columns of a known word's summary. A second tag under a tenth of its count is -1."""

MOST_CLUES = 56

_LOWER_CASE, _DIGIT = ord("a"), ord("0")


@kernel
def copy_letters(
    codes: Array, starts: Array, words: Array, letters: Array, spelling: Spelling
) -> bool:
    """Spell these `words` of a text. False if one of their `letters` is not filled in."""
    ends, lower, kinds = spelling
    end, is_whole = 0, True
    ends[0] = 0
    for number in range(len(words)):
        for code in codes[starts[words[number]] : starts[words[number] + 1] - 1]:
            lower[unsigned(end)], kinds[unsigned(end)] = letters[code, LOWER], letters[code, KIND]
            end, is_whole = end + 1, is_whole & (letters[code, KIND] != 0)
        ends[number + 1] = end
    return is_whole


@inlined
def _shape(kinds: Array, begin: int, end: int, repeats: int, longest: int) -> int:
    shape, length, run = unsigned(0), 0, 0
    for place in range(begin, end):
        run = run + 1 if place > begin and kinds[place] == kinds[place - 1] else 1
        if run <= repeats and length < longest:
            shape, length = extended(shape, kinds[place]), length + 1
    return shape


@inlined
def _hash(lower: Array, begin: int, end: int) -> int:
    text = unsigned(0)
    for place in range(begin, end):
        text = extended(text, lower[place])
    return text


@kernel
def spell_out(spelling: Spelling, traits: Array) -> None:
    """Fill in the traits up to `INITIAL`."""
    ends, lower, kinds = spelling
    for word in range(len(traits)):
        begin, end = ends[word], ends[word + 1]
        text, shape = _hash(lower, begin, end), _shape(kinds, begin, end, 1, 4)
        traits[word, WORD], traits[word, CASED] = key(0, text, 0, 0), key(1, text, shape, 0)
        for length in range(1, 4):
            traits[word, END1 + length - 1] = key(
                0, _hash(lower, max(begin, end - length), end), 0, 0
            )
        traits[word, SHAPE] = key(0, shape, 0, 0)
        traits[word, INITIAL] = kinds[begin] if end > begin else 0


@inlined
def _other_case(known_traits: Array, first: int, itself: int) -> int:
    """The commonest other known word that differs only in case, or -1."""
    if first < 0 or first != itself:
        return first
    follows = first + 1 < len(known_traits)
    return (
        first + 1 if follows and known_traits[first + 1, WORD] == known_traits[first, WORD] else -1
    )


@kernel
def note_lower_case(known: Known, are_known: bool, traits: Array) -> None:
    """Fill in how often each word was seen with a small initial, in another form than its own."""
    _, known_traits, forms, summaries = known
    for word in range(len(traits)):
        form, count = find(forms, traits[word, WORD]), 0
        while 0 <= form < len(known_traits) and known_traits[form, WORD] == traits[word, WORD]:
            if known_traits[form, INITIAL] == _LOWER_CASE and not (are_known and form == word):
                count += summaries[form, COUNT]
            form += 1
        traits[word, IN_LOWER_CASE] = (count > 0) + (count > 2) + (count > 9)


@inlined
def _shared_start(lower: Array, begin: int, end: int, known: Spelling, other: int) -> int:
    first, shared = known[0][other], 0
    longest = min(end - begin, known[0][other + 1] - first)
    while (
        shared < longest and lower[unsigned(begin + shared)] == known[1][unsigned(first + shared)]
    ):
        shared += 1
    return shared


@inlined
def _place_among(lower: Array, begin: int, end: int, known: Spelling) -> int:
    """How many known words come before this one in the alphabet."""
    known_ends, known_lower, _ = known
    low, high = 0, len(known_ends) - 1
    while low < high:
        middle = (low + high) >> 1
        shared = _shared_start(lower, begin, end, known, middle)
        theirs = known_ends[middle] + shared
        if begin + shared < end and (
            theirs == known_ends[middle + 1] or known_lower[theirs] < lower[begin + shared]
        ):
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _add(clues: Array, count: int, kind: int, a: int, b: int, c: int) -> int:
    if count == MOST_CLUES:
        return count
    clues[count] = key(kind, a, b, c)
    return count + 1


@inlined
def _own_clues(spelling: Spelling, word: int, traits: Array, clues: Array) -> int:
    ends, lower, kinds = spelling
    begin, end, initial = ends[word], ends[word + 1], traits[word, INITIAL]
    count = _add(clues, 0, 1, 0, 0, 0)
    count = _add(clues, count, 2, _shape(kinds, begin, end, 2, 8), 0, 0)
    count = _add(clues, count, 3, traits[word, SHAPE], 0, 0)
    count = _add(clues, count, 4, min(end - begin, 12), initial, 0)
    ending, place, start = unsigned(0), unsigned(1), unsigned(0)
    for length in range(1, min(end - begin, 6) + 1):
        ending, place = prefixed(ending, place, lower[end - length])
        start = extended(start, lower[begin + length - 1])
        count = _add(clues, count, 5, ending, 0, 0)
        if length <= 3:
            count = _add(clues, count, 6, ending, initial, 0)
        if length <= 4:
            count = _add(clues, count, 7, start, 0, 0)
        if length == 2 and end - begin > 4:
            count = _add(clues, count, 8, start, ending, 0)
    return count


@inlined
def _part_clues(
    spelling: Spelling,
    word: int,
    forms: Array,
    known_traits: Array,
    summaries: Array,
    clues: Array,
    count: int,
) -> int:
    """From known words that this one begins or ends with."""
    ends, lower, kinds = spelling
    begin, end = ends[word], ends[word + 1]
    initial = kinds[begin] if end > begin else 0
    stem, head_tag, head_length = unsigned(0), -1, 0
    for cut in range(begin + 1, end):
        stem, is_joint = extended(stem, lower[cut - 1]), kinds[cut] < _DIGIT
        is_inflection = cut - begin >= 2 and end - cut <= 4
        if not (is_joint or is_inflection or 4 <= cut - begin <= 12):
            continue
        found = find(forms, key(0, stem, 0, 0))
        if found < 0:
            continue
        tag = summaries[found, FIRST_TAG]
        if is_inflection:
            count = _add(clues, count, 9, _hash(lower, cut, end), tag, 0)
            count = _add(
                clues, count, 10, end - cut, tag, initial << 8 | known_traits[found, INITIAL]
            )
        if is_joint or (head_length >= 0 and not is_inflection):
            head_tag, head_length = tag, -1 if is_joint else min(cut - begin, 6)
    if head_tag >= 0:
        count = _add(clues, count, 20, head_tag, head_length, initial)
    ending, place, tag, length = unsigned(0), unsigned(1), -1, 0
    for cut in range(end - 1, max(begin, end - 13), -1):
        ending, place = prefixed(ending, place, lower[cut])
        is_joint = kinds[cut - 1] < _DIGIT  # A hyphen, a slash, an apostrophe and the like.
        found = find(forms, key(0, ending, 0, 0)) if is_joint or end - cut > 3 else -1
        if found >= 0:
            tag, length = summaries[found, FIRST_TAG], 0 if is_joint else min(end - cut, 6)
        if is_joint:
            break
    return _add(clues, count, 11, tag, length, initial) if tag >= 0 else count


@kernel
def gather_clues(
    spelling: Spelling,
    traits: Array,
    are_known: bool,
    lexicon: Known,
    all_clues: Array,
    counts: Array,
) -> None:
    """Keys for each word's endings, shape and relatives. A known word is not its own relative.

    Known words are in alphabetical order of their lower case, the commonest form first, and
    `forms` finds that first one.
    """
    (ends, lower, _), (known, known_traits, forms, summaries) = spelling, lexicon
    for word in range(len(traits)):
        begin, end, clues = ends[word], ends[word + 1], all_clues[word]
        initial, shape = traits[word, INITIAL], traits[word, SHAPE]
        count = _own_clues(spelling, word, traits, clues)
        count = _part_clues(spelling, word, forms, known_traits, summaries, clues, count)

        first = find(forms, traits[word, WORD])
        other = _other_case(known_traits, first, word if are_known else -1)
        if other < 0:
            count = _add(clues, count, 12, initial, 0, 0)
        else:
            seen = summaries[other, COUNT]
            for column in range(FIRST_TAG, SECOND_TAG + 1):
                tag = summaries[other, column]
                share = summaries[other, FIRST_SHARE] if column == FIRST_TAG else 0
                if tag >= 0:
                    count = _add(clues, count, 13, tag, initial, share)
                    count = _add(clues, count, 14, tag, (seen > 1) + (seen > 3) + (seen > 7), 0)
                    count = _add(clues, count, 15, tag, shape, known_traits[other, SHAPE])

        # Its neighbours in the alphabet are often other inflections of the same stem.
        before = after = first if first >= 0 else _place_among(lower, begin, end, known)
        while after < len(known_traits) and known_traits[after, WORD] == traits[word, WORD]:
            after += 1
        for rank in range(4):
            other = before - 1 - rank if rank < 2 else after + rank - 2
            if 0 <= other < len(known_traits):
                shared = _shared_start(lower, begin, end, known, other)
                rest, theirs = end - begin - shared, known[0][other] + shared
                if shared >= 3 and rest <= 5:
                    tag, ending = summaries[other, FIRST_TAG], _hash(lower, begin + shared, end)
                    stop = known[0][other + 1]
                    their_ending = (
                        _hash(known[1], theirs, stop) if stop - theirs < 5 else unsigned(1)
                    )
                    count = _add(clues, count, 16, tag, min(shared, 7) * 4 + min(rest, 3), initial)
                    count = _add(clues, count, 17, ending, their_ending, 0)
                    count = _add(clues, count, 18, ending, tag, 0)

        for middle in range(begin + 1, end - 3):
            count = _add(clues, count, 19, _hash(lower, middle, middle + 3), 0, 0)
        counts[word] = count
