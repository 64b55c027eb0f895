"""`hmm new-adapter`: a small package to start from."""

import os
import random
import re
import tempfile
from collections.abc import Container
from importlib.util import find_spec
from pathlib import Path
from string import Template

from hmmapps.console.signals import left_to_unwind
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import naming_faults

TEMPLATES = Path(__file__).parent / "template"
PLACES = {
    "pyproject.toml.in": "pyproject.toml",
    "README.md.in": "README.md",
    "adapter.py.in": "$module/__init__.py",
    "test_adapter.py.in": "tests/test_$module.py",
}
GOOD_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
LONGEST_NAME = 30


def write_package(name: str, folder: Path, taken: Container[str]) -> None:
    """Write the package of an adapter called `name` as a new folder, whole or not at all."""
    if not GOOD_NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise BadInputError(
            f"{name!r} cannot name an adapter: use up to {LONGEST_NAME} small letters and digits, "
            "with a letter first and hyphens between words, as in bird-song"
        )
    module = "hmm_" + name.replace("-", "_")
    if name in taken:
        raise BadInputError(f"`hmm {name}` exists already; choose another name")
    if find_spec(module):
        raise BadInputError(f"the module {module} exists already; choose another name")
    if os.path.lexists(folder):
        raise BadInputError(f"{folder}: this exists already; choose a new folder with -o")
    if not folder.parent.is_dir():
        raise BadInputError(f"{folder}: there is no folder {folder.parent}")

    words = {"name": name, "module": module, "Class": name.title().replace("-", "") + "Adapter"}
    files = {place: (TEMPLATES / file).read_text("utf-8") for file, place in PLACES.items()}
    files |= {f"$module/samples/{part}.txt": _sample(k) for k, part in enumerate(["train", "test"])}
    with (
        naming_faults(folder),
        left_to_unwind(),
        tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch,
    ):
        draft = Path(scratch, name)
        for place, text in files.items():
            file = draft / Template(place).substitute(words)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(Template(text).substitute(words), "utf-8")
        draft.rename(folder)


def _sample(seed: int) -> str:
    """Simulated readings of two levels, which overlap so that a reading alone may mislead."""
    rng = random.Random(seed)
    return "".join(
        f"{rng.gauss(level, 1):.2f} {label}\n"
        for label, level in [("low", 0), ("high", 2.5)] * 6
        for _ in range(rng.randint(15, 35))
    )
