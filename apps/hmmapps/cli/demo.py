"""`hmm demo`: runs each app on its shipped sample."""

import textwrap
from pathlib import Path

from hmmapps.adapter import registry
from hmmapps.console.messages import suppress_messages, warn
from hmmapps.console.progress import show_progress
from hmmapps.errors import BadInputError


def run_demo(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadInputError(f"{folder}: this is a file; give a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, entry in registry.find_adapters().items():
        try:
            adapter = registry.load_adapter(entry)
        except registry.BrokenAdapterError as error:
            warn(str(error))
            continue
        with suppress_messages(), show_progress(name):  # the findings would repeat the messages
            findings = adapter.demo(folder)
        if findings is not None:
            files = ", ".join(str(path) for path in sorted(folder.glob(f"{name}.*")))
            print(f"hmm {name}: {adapter.summary}")
            print(textwrap.indent(f"{findings.rstrip()}\nWrote {files}\n", "  "), flush=True)
