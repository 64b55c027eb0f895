"""Lets the command import NLTK without the optional libraries that NLTK would load."""

import importlib
import sys

NLTK_EXTRAS = ("scipy.sparse", "scipy.stats", "sklearn")  # a second of start-up, and unused here

is_allowed = False
"""Only a process of the command's own sets this: a library user's NLTK must stay whole."""


def import_nltk() -> None:
    if "nltk" in sys.modules or not is_allowed:
        return
    hidden = [name for name in NLTK_EXTRAS if name not in sys.modules]
    # None in sys.modules makes an import fail, as if the library were not installed.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("nltk")
    finally:
        for name in hidden:
            del sys.modules[name]
