import gzip
import json
import math
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import coin_adapter
import hmmcore
from environments import write_package_metadata
from shell import hmm, refusal

TOSSES = b"HTHTTH\nHHHHHHHHHHHH\n"
COINS = "coins\nffffff\nbbbbbbbbbbbb\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder, with a third-party package installed: one working app and one broken."""
    entries = "[hmmsuite.adapters]\ncoins = coin_adapter:adapter\nwreck = no_such_module:adapter\n"
    package = write_package_metadata(tmp_path / "site", entries)
    monkeypatch.syspath_prepend(package.parent)
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    Path("tosses").write_bytes(TOSSES)
    return work


def test_help_lists_the_apps_and_names_the_broken_one():
    status, out, _ = hmm("--help")
    assert status == 0
    for expected in ["pos", "cpg", "regimes", "Tell a fair coin", "no_such_module"]:
        assert expected in out
    assert "wreck (no_such_module:adapter) is broken" in refusal("wreck", "label", "-o", "x")


def test_help_imports_nothing_heavy():
    code = "import sys; from hmmapps.cli import main; main(['--help']); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    heavy = {"numpy", "numba", "pandas", "nltk", "Bio", "matplotlib", "scipy", "pooch"}
    assert not heavy & set(run.stdout.splitlines()[-1].split())


def test_help_offers_no_flag_that_empties_a_list():
    assert "--empty" not in hmm("regimes", "label", "--help").out


def test_help_lists_the_output_formats():
    words = " ".join(hmm("cpg", "label", "--help").out.replace("│", " ").split())
    assert "bed, gff, gff3, bedgraph, bg." in words


def test_version():
    assert hmm("--version").out.strip() == version("hmmsuite")


@pytest.mark.parametrize(
    "content",
    [TOSSES, gzip.compress(TOSSES), b"\xef\xbb\xbf" + TOSSES.replace(b"\n", b"\r\n")],
    ids=["plain", "gzip", "windows"],
)
def test_a_file_and_standard_input_read_alike(content):
    Path("input").write_bytes(content)
    assert hmm("coins", "label", "input") == (0, COINS, "")
    assert hmm("coins", "label", "-", stdin=content) == (0, COINS, "")


def test_an_adapters_own_option_has_help_and_reaches_its_hook():
    assert "Use capitals." in hmm("coins", "label", "--help").out
    assert "FFFFFF" in hmm("coins", "label", "tosses", "--shout").out
    assert "--shout" in refusal("coins", "evaluate", "tosses", "--shout")


def test_the_extension_or_format_picks_the_writer():
    bare = COINS.removeprefix("coins\n")
    hmm("coins", "label", "tosses", "-o", "out.TXT.gz")
    assert gzip.decompress(Path("out.TXT.gz").read_bytes()).decode() == bare
    assert hmm("coins", "label", "tosses", "--format", "txt").out == bare
    assert hmm("coins", "label", "tosses", "-o", "/dev/stdout").out == COINS
    assert hmm("coins", "label", "tosses", "-o", os.devnull) == (0, "", "")
    assert Path(os.devnull).is_char_device()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"HT\nHX\n", "bad, line 2: expected only H and T"),
        (b"HT\n" * 3 + b"H\x81\n", "bad, line 4: this is not text in UTF-8"),
        (gzip.compress(TOSSES)[:-9], "bad: the compressed data ends early"),
        (gzip.compress(TOSSES)[:-8] + bytes(8), "bad: the compressed data is damaged"),
    ],
)
def test_bad_input_is_named_and_leaves_the_old_output(folder, content, message):
    Path("bad").write_bytes(content)
    Path("out.txt").write_text("old")
    assert message in refusal("coins", "label", "tosses", "bad", "-o", "out.txt", "--plot", "p.png")
    assert Path("out.txt").read_text() == "old"
    assert {path.name for path in folder.iterdir()} == {"tosses", "bad", "out.txt"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("label", "no input"),
        ("label nowhere", "nowhere: no such file"),
        ("label .", ".: this is a folder"),
        ("label tosses -o ./tosses", "also an input"),
        ("train tosses -o tosses", "also an input"),
        ("label tosses -o .", "this is a folder"),
        ("label tosses -o new/", "new/: this is a folder"),
        ("label tosses --format doc", "--format doc: cannot write"),
        ("label tosses -o no/out.txt", "there is no folder no"),
        ("label tosses -o out.doc", "the formats are .csv, .txt"),
        ("label tosses --plot p.doc", "must end in one of .png"),
        ("label tosses -m nowhere", "nowhere: no such model file"),
        ("label tosses -m tosses", "tosses"),
        ("label tosses --threads 0", "--threads"),
        ("evaluate tosses --labels tosses", "takes no separate labels"),
        ("evaluate tosses --plot p.png", "no plot of its scores"),
    ],
)
def test_refusals(arguments, message):
    assert message in refusal("coins", *arguments.split())
    assert Path("tosses").read_bytes() == TOSSES


@pytest.mark.parametrize("protected", ["old.txt", "work"])
def test_what_is_write_protected_is_refused_before_reading(monkeypatch, protected):
    Path("old.txt").write_text("old")
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != protected)  # root may all
    assert "old.txt: no permission" in refusal("coins", "label", "nowhere", "-o", "old.txt")


def test_a_file_named_by_an_option_is_an_input_too():
    Path("known.bed").write_text("chrX_48M_49M\t1\t300\n")
    command = ["cpg", "label", "sample-dna", "--known", "known.bed"]
    assert "also an input" in refusal(*command, "--plot", "p.png", "-o", "known.bed")
    assert "--known is for the plot; add --plot" in refusal(*command)


def test_a_model_file_serves_its_own_app_alone():
    assert hmm("coins", "train", "tosses", "-o", "m.hmmz") == (0, "", "hmm: wrote m.hmmz\n")
    assert hmm("coins", "label", "tosses", "-m", "m.hmmz").out == COINS
    assert "a model for `coins`, not for `pos`" in refusal("pos", "label", "tosses", "-m", "m.hmmz")
    assert "also an input" in refusal("coins", "label", "tosses", "-m", "m.hmmz", "-o", "m.hmmz")
    hmmcore.write_archive("empty.hmmz", "coins", {})
    assert "not a usable coins model" in refusal("coins", "label", "tosses", "-m", "empty.hmmz")


def read_help(app, verb):
    return " ".join(hmm(app, verb, "--help").out.replace("│", " ").split())


@pytest.mark.parametrize("verb", ["train", "label", "evaluate"])
@pytest.mark.parametrize("app", ["pos", "ner", "regimes", "cpg", "genes", "profile", "table"])
def test_a_verbs_help_names_only_its_own_options(app, verb):
    page = hmm(app, verb, "--help").out
    listed = re.findall(r"^│ [* ]{0,3}((?:-[\w-]+ +)+)", page, re.MULTILINE)
    named = set(re.findall(r"(?<![\w'-])(-[a-z]\b|--(?!no-)[a-z][a-z-]+\b)(?!-)", page))
    assert named <= set("".join(listed).split())
    assert not re.search(r"\b(to|for|in) (train|evaluate)\b", read_help(app, verb), re.IGNORECASE)


@pytest.mark.parametrize(
    ("app", "option", "verbs"),
    [
        ("regimes", "--labels", ["evaluate"]),
        ("profile", "--labels", ["evaluate"]),
        ("genes", "--labels", ["train", "evaluate"]),
        ("pos", "--text-column", ["train", "label"]),
        ("pos", "--scheduler", ["label"]),
        ("cpg", "--scheduler", ["train", "label"]),
    ],
)
def test_an_option_is_listed_by_the_verbs_that_use_it(app, option, verbs):
    assert [v for v in ("train", "label", "evaluate") if option in read_help(app, v)] == verbs


@pytest.mark.parametrize("app", ["regimes", "profile"])
def test_labels_that_are_for_evaluate_alone_are_refused_in_training(app):
    arguments = "tosses", "--labels", "tosses", "-o", "m.hmmz"
    assert "no separate labels to train" in refusal(app, "train", *arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("genes --style prodigal", "leave out --style"),
        ("genes --style prodigal -m human", "leave out --style"),
        ("genes --plot map.png --window nowhere", "no record matches"),
        ("cpg --plot map.png --known lost.bed", "lost.bed: no such file"),
        ("cpg --plot map.png --genes lost.gff", "lost.gff: no such file"),
    ],
)
def test_what_can_be_refused_before_the_labelling_is(arguments, cause, monkeypatch):
    for work in (
        "genes.model.spliced.selection.choice.choose_model",
        "genes.model.spliced.calling.call_spliced_genes",
        "cpg.model.calling.find_islands",
    ):
        monkeypatch.setattr(f"hmmapps.genome.{work}", lambda *_: pytest.fail("the work began"))
    app, *options = arguments.split()
    assert cause in refusal(app, "label", "sample-dna", *options)


def test_inspect_says_what_a_tagger_is():
    rows = ["1\tdogs\t_\tNOUN\t_\tNumber=Plur", "2\tbarked\t_\tVERB\t_\tTense=Past"]
    Path("a.conllu").write_text("".join(f"{row}\t_\t_\t_\t_\n" for row in rows) + "\n")
    Path("a.tsv").write_text("Ann\tB-PER\nleft\tO\nRome\tB-LOC\n")
    hmm("pos", "train", "a.conllu", "-o", "pos.hmmz")
    hmm("ner", "train", "a.tsv", "-o", "ner.hmmz", "--method", "trigram")
    pos, ner = (" ".join(hmm("inspect", name).out.split()) for name in ("pos.hmmz", "ner.hmmz"))
    assert "method hybrid tags (2) NOUN VERB CoNLL-U column upos vocabulary 2 words" in pos
    assert "morphological features Number, Tense" in pos
    assert "span types LOC, PER scheme IOB2 vocabulary 3 words" in ner


def test_inspect_shows_a_profiles_cutoffs():
    Path("loop.afa").write_text(">a\nGEIVALVGPSGSGKSTLLRLL\n>b\nGDFLGIIGENGAGKTT-LKII\n")
    hmm("profile", "train", "loop.afa", "-o", "loop.hmm")
    text = Path("loop.hmm").read_text().replace("LENG", "GA    25.00 20.50;\nLENG")
    Path("loop.hmm").write_text(text)
    header, row = (line.split() for line in hmm("inspect", "loop.hmm").out.splitlines()[-2:])
    assert (header[-1], row[-2:]) == ("GA", ["25", "20.5"])


def test_inspect_shows_an_apps_model_and_the_engines():
    model = coin_adapter.adapter.default_model()
    coin_adapter.adapter.save(model, "app.hmmz")
    model.save("engine.hmmz")
    assert "coins" in hmm("inspect", "app.hmmz").out
    for name in ("app.hmmz", "engine.hmmz"):
        assert "f  0.900  0.100" in hmm("inspect", name).out


@pytest.mark.parametrize("name", ["loop.hmm", "loop.hmm.gz", "renamed"])
def test_inspect_shows_a_hmmer_profile_as_it_does_the_same_in_an_archive(name):
    Path("loop.afa").write_text(">a\nGEIVALVGPSGSGKSTLLRLL\n>b\nGDFLGIIGENGAGKTT-LKII\n")
    hmm("profile", "train", "loop.afa", "-o", "loop.hmm")
    hmm("profile", "train", "loop.hmm", "-o", "loop.hmm.gz")
    hmm("profile", "train", "loop.hmm", "-o", "loop.hmmz")
    Path("renamed").write_bytes(Path("loop.hmm").read_bytes())
    shown = hmm("inspect", name)
    assert shown == hmm("inspect", "loop.hmmz")
    assert shown.out.split()[-3:] == ["loop", "21", "2"]


def test_inspect_names_the_error_of_a_profile_and_of_any_other_file():
    Path("old.hmm").write_text("HMMER2.0\n")
    Path("notes.txt").write_text("no model\n")
    assert "HMMER2's format" in refusal("inspect", "old.hmm")
    assert "not a .hmmz file" in refusal("inspect", "notes.txt")


def test_evaluate_prints_json():
    out = hmm("coins", "evaluate", "-", "--json", stdin=b"T\n").out
    assert json.loads(out) == {"log_likelihood": pytest.approx(math.log(0.25 + 0.005))}


@pytest.mark.parametrize("position", range(4))
def test_threads_and_quiet_stand_anywhere(position, monkeypatch):
    asked = []
    monkeypatch.setattr(hmmcore, "set_threads", asked.append)
    words = ["coins", "train", "tosses", "--output=m.hmmz"]
    words[position:position] = ["--quiet", "--threads", "3"]
    assert hmm(*words) == (0, "", "")
    assert asked == [3]


def test_a_plot_takes_dollar_signs_as_text():
    assert hmm("coins", "label", "tosses", "--plot", "p.png") == (0, COINS, "")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_draws_for_an_adapter_that_can(monkeypatch):
    def draw_scores(self, figure, metrics):
        figure.set_gid(f"drawn{metrics['log_likelihood']:.2f}")

    assert "--plot" not in hmm("coins", "evaluate", "--help").out
    monkeypatch.setattr(coin_adapter.Coins, "draw_scores", draw_scores)
    assert "--plot" in hmm("coins", "evaluate", "--help").out
    assert "-1.3665" in hmm("coins", "evaluate", "-", "--plot", "p.svg", stdin=b"T\n").out
    assert "drawn-1.37" in Path("p.svg").read_text()
    assert "also an input" in refusal("coins", "evaluate", "p.svg", "--plot", "p.svg")
    assert "must end in" in refusal("coins", "evaluate", "nowhere", "--plot", "p.doc")


def test_labelling_writes_each_result_before_reading_on(monkeypatch):
    events = []

    def read(source):
        for _ in range(3):
            events.append("read")
            yield ["H"]

    def write(results, file):
        events.extend("write" for _ in results)

    adapter = coin_adapter.Coins()
    monkeypatch.setattr(adapter, "read", read)
    monkeypatch.setattr(adapter, "writers", lambda: {".txt": write})
    adapter.stream("tosses", output="out.txt")
    assert events == ["read", "write"] * 3


def test_python_takes_objects_and_refuses_unknown_options():
    assert coin_adapter.adapter.label(list("TT"), Path("tosses"), shout=True)[:2] == ["FF", "F" * 6]
    with pytest.raises(TypeError, match="unknown option 'shuot'"):
        coin_adapter.adapter.label(list("TT"), shuot=True)


def test_data_list_and_fetch():
    assert "treebank" in hmm("data", "list").out
    assert Path(hmm("data", "fetch", "sample-dna").out.strip()).is_file()
    assert "did you mean treebank" in refusal("data", "fetch", "treebnak")


def test_demo_writes_an_output_and_a_plot_for_each_app():
    status, out, err = hmm("demo")
    assert status == 0
    assert "wreck" in err
    for app, extension in [("pos", "tsv"), ("cpg", "bed"), ("regimes", "csv")]:
        assert f"hmm {app}:" in out
        assert Path(f"hmm-demo/{app}.{extension}").stat().st_size > 0
        assert Path(f"hmm-demo/{app}.png").read_bytes().startswith(b"\x89PNG")
