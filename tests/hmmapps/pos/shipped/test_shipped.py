"""The shipped English models, and how their training text is harmonised."""

import numpy as np
import pytest

from hmmapps import Source
from hmmapps.pos import adapter, split_text
from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.model.tagger import compute_fingerprint
from hmmapps.pos.shipped.english_models import get_model_path, load_english
from hmmapps.pos.shipped.penn import to_classic_penn

TAGSETS = ["native", "universal", "upos"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a/DT long/JJ -/HYPH term/NN plan/NN", "a/DT long-term/JJ plan/NN"),
        ("Gore-/NNP Bush/NNP won/VBD -/, (/( to/IN", "Gore-Bush/NNP won/VBD -/: (/-LRB- to/TO"),
        ("\"/'' Hi/UH \"/'' x/GW", "``/`` Hi/UH ''/'' x/None"),
        ("don/VB \u2019/NN t/NN", "do/None n't/RB"),
        ("it/PRP \u2019/NN s/PRP pre-/JJ", "it/PRP 's/None pre-/JJ"),
    ],
)
def test_tokens_and_tags_become_classic(given, expected):
    words, tags = zip(*(token.split("/") for token in given.split()), strict=True)
    found = to_classic_penn(Sentence(list(words), list(tags)))
    assert " ".join(f"{word}/{tag}" for word, tag in found.pairs) == expected


@pytest.mark.parametrize(
    ("tagset", "expected"),
    [
        ("native", "PRP VBD RB VB TO DT `` JJ '' NN -LRB- $ CD -RRB- ."),
        ("universal", "PRON VERB ADV VERB PRT DET . ADJ . NOUN . . NUM . ."),
        ("upos", "PRON AUX PART VERB ADP DET PUNCT ADJ PUNCT NOUN PUNCT SYM NUM PUNCT PUNCT"),
    ],
)
def test_running_text_gets_each_tag_set(tagset, expected):
    [found] = load_english(tagset).tag(
        split_text('We didn\'t go to the "old-fashioned" show ($5).')
    )
    assert found.tags == expected.split()


def test_the_models_are_small_and_never_saw_the_test_sample():
    assert sum(get_model_path(tagset).stat().st_size for tagset in TAGSETS) < 5_000_000
    sample = [
        compute_fingerprint(sentence) for sentence in adapter.read(Source("sample-text-test"))
    ]
    for tagset in TAGSETS:
        seen = load_english(tagset).training_fingerprints
        assert len(seen) > 10_000
        assert not np.isin(sample, seen).any()


def test_the_demo_reports_how_its_output_agrees_with_the_harmonised_sample(tmp_path):
    findings = adapter.demo(tmp_path)
    truth = [
        tag for s in adapter.read(Source("sample-text-test")) for tag in to_classic_penn(s).tags
    ]
    written = [tag for s in adapter.read(Source(tmp_path / "pos.tsv")) for tag in s.tags]
    right = [a == b for a, b in zip(truth, written, strict=True) if a]
    assert f"{len(right):,} tokens" in findings
    assert f"{np.mean(right):.1%} agree" in findings
