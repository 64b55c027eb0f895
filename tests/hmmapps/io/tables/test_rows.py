from unittest.mock import patch

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps.io.tables import rows
from hmmapps.io.tables.cells import Cells
from hmmapps.io.tables.reading import convert_frame


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.text("a,\né日"), st.booleans())))
def test_rows_behave_as_a_list_across_blocks(marked):
    texts, kept = [text for text, _ in marked], np.flatnonzero([mark for _, mark in marked])
    with patch.multiple(rows, BLOCK_ROWS=3, BLOCK_BYTES=5):
        packed = rows.Rows.from_texts(texts)
        assert list(packed) == [packed[k] for k in range(len(packed))] == texts
        assert list(packed.select(np.isin(np.arange(len(texts)), kept))) == [texts[k] for k in kept]
        assert packed.select(np.isin(np.arange(len(texts)), kept)).data.decode() == "".join(
            texts[k] + "\n" for k in kept
        )
        assert list(rows.Rows.from_lines(packed.data)) == packed.data.decode().split("\n")[:-1]


def test_a_line_break_in_a_frames_cell_starts_no_row():
    frame = pd.DataFrame({"note": ["a\nb", "c\rd", "e"], "x": [1.0, 2.0, 3.0]})
    assert Cells(convert_frame(frame)).numbers(1).tolist() == [1, 2, 3]
