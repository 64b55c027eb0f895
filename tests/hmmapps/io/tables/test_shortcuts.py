"""The quick tests for common cells agree with the general rules."""

import itertools
import random
import re

from hmmapps.io.tables import numerals, times


def test_common_cells_are_read_as_without_the_shortcuts(monkeypatch):
    rng = random.Random(0)

    def digits(most):
        return "".join(rng.choices("0011226789", k=rng.randint(1, most)))

    def read(text):
        tests = times.is_time, times.is_time_of_day, numerals.is_number, numerals.parse_number
        return [test(text) for test in tests]

    cells = []
    for _ in range(1000):
        day = f"{rng.randint(1890, 2110)}-{rng.randint(0, 13):02}-{rng.randint(0, 32):02}"
        cells += [day, digits(15), f"{digits(8)}.{digits(16)}", f"{digits(4)}.{digits(4)}"]
    quick = list(map(read, cells))
    monkeypatch.setattr(times, "_PLAINLY", never := re.compile("(?!)"))
    for name in "_BARE", "_ISO_DATE", "_WHOLE_OR_THOUSANDS":
        monkeypatch.setattr(numerals, name, never)
    assert quick == list(map(read, cells))


def test_mostly_means_half_or_more():
    for length in range(8):
        for cells in itertools.product(["", "x"], repeat=length):
            assert numerals.mostly(bool, cells) == (2 * cells.count("x") >= length)
