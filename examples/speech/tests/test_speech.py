import io
import tarfile
from importlib.metadata import entry_points

import numpy as np
import pytest
import soundfile

from hmm_speech import adapter, reading, utterance
from hmmapps import BadInputError, Source
from hmmapps.testing import check_adapter

# The first two have the same sounds, so only their order tells them apart.
PITCHES = {"up": (400, 1600), "down": (1600, 400), "dip": (2400, 900, 2400)}
SMALL = {"states": 6, "components": 2}


def synthesise_word(word, seed=0, rate=8000):
    """A whistle that glides through the word's pitches."""
    rng = np.random.default_rng(seed)
    place = np.linspace(0, 1, int(rate * rng.uniform(0.3, 0.45)))
    pitch = np.interp(place, np.linspace(0, 1, len(PITCHES[word])), PITCHES[word])
    phase = 2 * np.pi * np.cumsum(pitch * rng.uniform(0.95, 1.05)) / rate
    return 0.5 * np.sin(phase) * np.sin(np.pi * place) ** 0.5


def synthesise_string(words, pause=0.2, rate=8000):
    parts = (synthesise_word(word, 100 + k, rate) for k, word in enumerate(words))
    return np.concatenate([np.pad(part, (int(pause * rate), 0)) for part in parts])


def to_wav(samples, rate=8000, **kind):
    soundfile.write(content := io.BytesIO(), samples, rate, **{"format": "WAV"} | kind)
    return content.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    for word in PITCHES:
        for take in range(7):
            (folder / f"{word}_ann_{take}.wav").write_bytes(to_wav(synthesise_word(word, take)))
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return adapter.train(folder, **SMALL)


def test_keeps_the_contract(folder):
    assert entry_points(group="hmmsuite.adapters")["speech"].load() is adapter
    check_adapter(adapter, folder / "up_ann_0.wav", **SMALL)


@pytest.mark.parametrize("pause", [0, 0.03, 0.2, 2])
def test_strings_are_read_with_their_repeats(model, pause):
    words = ["up", "up", "down", "dip", "dip", "down"]
    (result,) = adapter.label(utterance(synthesise_string(words, pause), 8000), model=model)
    assert result.transcript == words


def test_segments_count_hundredths_of_a_second(model):
    word = synthesise_word("dip")
    (result,) = adapter.label(utterance(np.pad(word, 8000), 8000), model=model)
    ((_, start, end),) = result.segments
    assert (start, end) == pytest.approx((100, 100 + len(word) / 80), abs=4)


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_hiss_hold_no_word(model, level):
    sound = np.random.default_rng(1).normal(0, level, 16000)
    assert adapter.label(utterance(sound, 8000), model=model)[0].transcript == []


@pytest.mark.parametrize(
    ("rate", "gains", "kind"),
    [
        (8000, [1], {"subtype": "PCM_U8"}),
        (11025, [0.02], {"subtype": "PCM_16"}),
        (16000, [0, 1], {"subtype": "PCM_32"}),
        (44100, [1, -1], {"subtype": "PCM_24", "format": "WAVEX"}),
        (48000, [30000, 30000], {"subtype": "FLOAT"}),
    ],
)
def test_any_rate_depth_volume_and_channels(model, tmp_path, rate, gains, kind):
    sound = np.outer(synthesise_string(["dip", "up", "down"], rate=rate), gains)
    (tmp_path / "dip-up-down_bo.WAV").write_bytes(to_wav(sound, rate, **kind))
    assert adapter.evaluate(tmp_path, model=model)["transcripts"]["accuracy"] == 1


def test_an_archive_is_divided_by_take(folder, tmp_path):
    with tarfile.open(path := tmp_path / "words.tar.gz", "w:gz") as archive:
        archive.add(folder, "words")
    train, test = (list(adapter.read(Source(path), part=part)) for part in ("train", "test"))
    assert {own.name[-5] for own in train} == set("56")
    assert sorted(own.transcript for own in test) == [
        [w] for w in sorted(PITCHES) for _ in range(5)
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("up_a.wav", b"RIFF and no more", "cannot read it as WAV"),
        ("up_a.wav", to_wav(np.zeros(0)), "no sound"),
        ("up_a.wav", to_wav(np.full(800, np.nan), subtype="FLOAT"), "not numbers"),
        ("up_a.wav", to_wav(np.zeros(800)), "silent"),
        ("up_a.wav", to_wav(synthesise_word("up"), 4000), "4000 Hz"),
        ("up_a.wav", to_wav(synthesise_word("up")[:400]), "lower --states"),
        ("up.wav", to_wav(synthesise_word("up")), "name it after its one word"),
        ("up-up_a.wav", to_wav(synthesise_word("up")), "name it after its one word"),
        ("words.tar", b"no archive", "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInputError, match=cause):
        adapter.train(tmp_path / name)


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 1000), ("MAX_MINUTES", 0.001)])
def test_a_sound_past_a_limit_is_refused(folder, monkeypatch, limit, value):
    monkeypatch.setattr(reading, limit, value)
    with pytest.raises(BadInputError, match="cut it into parts"):
        adapter.train(folder)


def test_bare_samples_are_not_taken_for_features(model):
    with pytest.raises(BadInputError, match="utterance"):
        adapter.label(synthesise_word("up"), model=model)
