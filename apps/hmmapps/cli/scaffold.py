"""`hmm new-adapter`: writes a starter package from the files in `templates/`."""

import os
import random
import re
import tempfile
from collections.abc import Container
from importlib.util import find_spec
from pathlib import Path
from string import Template

from hmmapps.console.signals import delay_forced_exit
from hmmapps.errors import BadInputError
from hmmapps.io.outputs import name_file_in_errors

TEMPLATES = Path(__file__).parent / "templates"
DESTINATIONS = {
    "pyproject.toml.in": "pyproject.toml",
    "README.md.in": "README.md",
    "adapter.py.in": "$module/__init__.py",
    "test_adapter.py.in": "tests/test_$module.py",
}
VALID_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
MAX_NAME_LENGTH = 30


def write_package(name: str, folder: Path, taken: Container[str]) -> None:
    """Write the package of an adapter called `name` as a new folder, atomically."""
    if not VALID_NAME.fullmatch(name) or len(name) > MAX_NAME_LENGTH:
        raise BadInputError(
            f"{name!r} cannot name an adapter: use up to {MAX_NAME_LENGTH} lower-case letters "
            "and digits, with a letter first and hyphens between words, as in bird-song"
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

    values = {"name": name, "module": module, "Class": name.title().replace("-", "") + "Adapter"}
    files = {
        destination: (TEMPLATES / file).read_text("utf-8")
        for file, destination in DESTINATIONS.items()
    }
    files |= {
        f"$module/samples/{part}.txt": _simulate_sample(k)
        for k, part in enumerate(["train", "test"])
    }
    with (
        name_file_in_errors(folder),
        delay_forced_exit(),
        tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch,
    ):
        temporary = Path(scratch, name)
        for destination, text in files.items():
            file = temporary / Template(destination).substitute(values)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(Template(text).substitute(values), "utf-8")
        temporary.rename(folder)


def _simulate_sample(seed: int) -> str:
    """Simulate readings at two levels, which overlap so that a single reading can mislead."""
    rng = random.Random(seed)
    return "".join(
        f"{rng.gauss(level, 1):.2f} {label}\n"
        for label, level in [("low", 0), ("high", 2.5)] * 6
        for _ in range(rng.randint(15, 35))
    )
