"""Reads utterances from a WAV file, a folder or a tar archive."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import PurePath, PurePosixPath
from typing import IO

import numpy as np
import soundfile

from hmm_speech.features import RATE, Floats
from hmm_speech.utterances import utterance
from hmmapps import BadInputError, Recording, Source

MAX_BYTES = 200_000_000
MAX_MINUTES = 10
TEST_TAKES = ("_0", "_1", "_2", "_3", "_4")

Sound = tuple[str, Floats, int]
"""A name, one channel's samples, and their rate."""


def read_utterances(source: Source, part: str | None) -> Iterator[Recording]:
    """Yield the utterances of one part, or all. A file's name gives its words, up to a `_`."""
    for name, samples, rate in _read_sounds(source):
        stem = PurePath(name.removesuffix(".gz")).stem
        if part in (None, "test" if stem.endswith(TEST_TAKES) else "train"):
            words, mark, _ = stem.partition("_")
            yield utterance(samples, rate, words.split("-") if mark and words else None, name)


def _read_sounds(source: Source) -> Iterator[Sound]:
    for file in source.files(".wav"):
        with file.open_binary() as binary:
            if file.ending not in (".tar", ".tgz"):
                yield _decode_wav(file.name, binary)
                continue
            try:
                yield from _read_tar(file.name, binary)
            except tarfile.TarError as error:
                raise file.error(f"this is not a whole tar archive ({error})") from error


def _read_tar(name: str, binary: IO[bytes]) -> Iterator[Sound]:
    with tarfile.open(fileobj=binary, mode="r|") as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            is_sound = path.suffix.lower() == ".wav" and not path.name.startswith(".")
            if is_sound and member.isfile() and (content := archive.extractfile(member)):
                yield _decode_wav(f"{name}/{path}", content)


def _decode_wav(name: str, binary: IO[bytes]) -> Sound:
    too_long = f"{name}: cut it into parts of at most {MAX_MINUTES} minutes and 200 MB"
    content = binary.read(MAX_BYTES + 1)
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as sound:
            rate, frames = sound.samplerate, sound.frames
            if rate < RATE:
                raise BadInputError(f"{name}: its rate is {rate} Hz, but speech needs {RATE}")
            if max(len(content), frames * sound.channels) > MAX_BYTES:
                raise BadInputError(too_long)
            if frames > MAX_MINUTES * 60 * rate:
                raise BadInputError(too_long)
            channels = sound.read(frames, dtype="float32", always_2d=True).T
    except soundfile.LibsndfileError as error:
        raise BadInputError(f"{name}: cannot read it as WAV ({error.error_string})") from error
    if channels.shape[1] < rate / 100 or not np.isfinite(channels).all():
        raise BadInputError(f"{name}: it has no sound, or samples that are not numbers")
    # Not the mean of the channels, in which two of opposite phase would cancel.
    return name, max(channels, key=np.var), rate
