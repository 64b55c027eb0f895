"""State graphs and trellises."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from hmmapps import BadInputError
from hmmapps.diagrams import draw_state_graph, draw_trellis
from hmmcore import HMM, Categorical, Gaussian, write_archive
from shell import hmm, refusal

SIGHTS = Categorical([[0.9, 0.1], [0.2, 0.8]], symbols=["umbrella", "none"])
WEATHER = HMM([0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], SIGHTS, ["rain", "$\\dry$"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw_axes(draw, *arguments):
    draw(figure := Figure(), *arguments)
    return figure.axes[0]


def test_the_graph_has_a_number_for_each_possible_transition():
    matrix = [[0.9995, 0.0005, 0], [0, 0.6, 0.4], [0, 0, 1]]
    axes = draw_axes(draw_state_graph, HMM([1, 0, 0], matrix, Gaussian([0, 1, 2], [1] * 3), "abc"))
    numbers = [text.get_text() for text in axes.texts if text.get_text()[:1].isdigit()]
    assert numbers == ["0.9995", "0.0005", "0.6", "0.4", "1"]


def test_the_trellis_has_the_textbooks_numbers_and_path():
    axes = draw_axes(
        draw_trellis, WEATHER, ["umbrella", "umbrella", "none", "umbrella", "umbrella"]
    )
    assert [text.get_text() for text in axes.texts[::2]] == ["0.87", "0.82", "0.31", "0.82", "0.87"]
    assert list(axes.lines[0].get_ydata()) == [0, 0, 1, 0, 0]
    with pytest.raises(BadInputError, match="at most"):
        draw_axes(draw_trellis, WEATHER, ["none"] * 31)


@pytest.mark.parametrize("n", [1, 5, 13])
def test_inspect_draws_any_number_of_states(n):
    HMM(np.full(n, 1 / n), np.full((n, n), 1 / n), Gaussian(range(n), [1] * n)).save("m.hmmz")
    status, _, err = hmm("inspect", "m.hmmz", "--plot", "m.png")
    assert (status, err) == (0, "")
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")


def test_inspect_finds_the_model_inside_an_apps_file_and_keeps_names_as_text():
    write_archive("m.hmmz", "third-party", {"parts": [WEATHER]})
    assert hmm("inspect", "m.hmmz", "--plot", "m.svg").status == 0
    assert "$\\dry$" in Path("m.svg").read_text()


def test_inspect_refuses_what_it_cannot_draw():
    write_archive("bare.hmmz", "third-party", {"weights": [1, 2]})
    WEATHER.save("m.png")
    assert "no state graph" in refusal("inspect", "bare.hmmz", "--plot", "bare.png")
    assert "also an input" in refusal("inspect", "m.png", "--plot", "m.png")
