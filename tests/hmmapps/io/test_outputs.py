"""Outputs that are streams or are compressed, and control characters in plots and messages."""

import bz2
import gzip
import io
import lzma
import os
import xml.dom.minidom
import zipfile
from pathlib import Path

import pytest

import hmmcore
from hmmapps import Source
from hmmapps.io.outputs import open_output
from hmmapps.io.plots import save_plot
from shell import hmm, refusal

MODEL = hmmcore.HMM([1.0], [[1.0]], hmmcore.Poisson([2.0]))
TRAIN = "pos", "train", "in.tsv", "--method", "trigram"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.tsv").write_text("a\tX\nb\tY\n\n")


WRITERS = {
    "results": lambda name: hmm("pos", "label", "in.tsv", "-o", name),
    "plot": lambda name: hmm("pos", "label", "in.tsv", "--plot", name),
    "model": lambda name: hmm(*TRAIN, "-o", name),
    "engine": MODEL.save,
}


@pytest.mark.parametrize("mode", ["wb", "ab"])
@pytest.mark.parametrize("pattern", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_descriptor_gets_what_a_file_would_between_its_other_writes(kind, pattern, mode):
    if pattern.startswith("/proc") and not Path("/proc/self/fd").exists():
        pytest.skip("needs /proc")
    WRITERS[kind](file := "file.png" if kind == "plot" else "file")
    with Path("log").open(mode, buffering=0) as log:
        Path("inner").symlink_to(f"/dev/fd/{log.fileno()}")
        Path("link").symlink_to("inner")
        log.write(b"earlier")
        WRITERS[kind](pattern.format(log.fileno()))
        log.write(b"later")
    assert Path("log").read_bytes() == b"earlier" + Path(file).read_bytes() + b"later"


def test_a_model_passes_through_a_pipe():
    reader, writer = os.pipe()
    MODEL.save(f"/dev/fd/{writer}")
    os.close(writer)
    assert hmmcore.load(f"/dev/fd/{reader}").emissions.rates.ravel().tolist() == [2]
    os.close(reader)


def test_standard_output_is_known_under_any_name():
    Path("link.sto").symlink_to("/dev/fd/1")
    assert "only one output" in refusal("profile", "label", "in.tsv", "--alignment", "link.sto")


def test_a_loop_of_links_is_one_line():
    Path("loop").symlink_to("loop")
    assert "symbolic links" in refusal("pos", "label", "in.tsv", "-o", "loop")


@pytest.mark.parametrize(
    ("extension", "unpack"),
    [
        ("gz", gzip.decompress),
        ("BZ2", bz2.decompress),
        ("xz", lzma.decompress),
        ("zip", lambda content: zipfile.ZipFile(io.BytesIO(content)).read("out.bed")),
    ],
)
def test_output_is_compressed_as_its_name_says(extension, unpack):
    with open_output(path := Path(f"out.bed.{extension}")) as file:
        file.write("é\n")
    assert unpack(path.read_bytes()) == "é\n".encode()


def test_zstd_is_written_and_bgzip_refused():
    hmm("pos", "label", "in.tsv", "-o", "{name}.tsv.zst")
    assert Path("in.tsv.zst").read_bytes().startswith(bytes.fromhex("28b52ffd"))
    with Source("in.tsv.zst").open() as file:
        assert file.read() == hmm("pos", "label", "in.tsv").out
    assert "cannot write bgzip" in refusal("pos", "label", "in.tsv", "-o", "out.tsv.bgz")


def test_control_characters_are_escaped_in_every_text_of_a_plot(caplog):
    def draw(figure):
        axes = figure.subplots()
        axes.bar(["x\x1b"], [1], label="legend\0")
        axes.set_yticks([0], ["y\x9b"])
        axes.set_title("two\nlines\x07")
        axes.legend()

    save_plot("plot.svg", draw)
    save_plot("plot.pdf", draw)
    text = xml.dom.minidom.parse("plot.svg").toxml()
    assert all(shown in text for shown in [r"x\x1b", r"legend\x00", r"y\x9b", r"lines\x07"])
    assert not caplog.messages  # about glyphs that the font lacks


def test_control_characters_are_escaped_in_messages():
    assert refusal("pos", "label", "a\x1b[2J.txt").startswith(r"hmm: a\x1b[2J.txt: no such")
