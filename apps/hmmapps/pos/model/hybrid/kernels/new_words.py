"""From a text to its words' numbers, and the views of those that training never saw."""

import numba

from hmmapps.pos.model.hybrid.kernels.guessing import (
    Guessing,
    choose_candidates,
    guess_tags,
    note_ambiguity,
    number_clues,
)
from hmmapps.pos.model.hybrid.kernels.hashing import Array, Words, number_words
from hmmapps.pos.model.hybrid.kernels.spelling import (
    Known,
    Spelling,
    copy_letters,
    gather_clues,
    note_lower_case,
    spell_out,
)
from hmmapps.pos.model.hybrid.kernels.tokens import Views
from hmmcore import kernel


@kernel
def view_new_words(
    codes: Array,
    letters: Array,
    known_table: Array,
    known: Known,
    clue_table: Array,
    guessing: Guessing,
    words: Words,
    room: tuple[Spelling, Array, Array],
    scratch: Array,
    views: Views,
) -> bool:
    """Number the words, and fill in `views` for the new ones. False if `letters` lacks one."""
    (starts, _, _, _, firsts), (spelling, clues, n_clues) = words, room
    n = number_words(codes, known_table, words)
    if not copy_letters(codes, starts, firsts[:n], letters, spelling):
        return False
    traits, tags, evidence = views[0][:n], views[1], views[2]
    are_known = numba.boolean(False)  # A plain False would have two kernels compiled twice.
    spell_out(spelling, traits)
    note_lower_case(known, are_known, traits)
    gather_clues(spelling, traits, are_known, known, clues, n_clues)
    number_clues(clue_table, clues, n_clues[:n])
    for tag in range(scratch.shape[1]):
        scratch[1, tag] = 0.0
    for word in range(n):
        guess_tags(clues[word, : n_clues[word]], guessing, 0, scratch[0])
        choose_candidates(guessing, scratch, 0.0, tags[word], evidence[word])
    note_ambiguity(tags, evidence, traits)
    return True
