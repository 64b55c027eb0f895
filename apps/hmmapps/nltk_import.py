"""Imports NLTK without the optional libraries that it would load.

This is outside the tagger because the command turns it on before it knows which app will run.
"""

import importlib
import sys

NLTK_EXTRAS = ("scipy.sparse", "scipy.stats", "sklearn")  # a second of start-up, and unused here

is_allowed = False
"""Only the `hmm` command sets this, because a Python user may need all of NLTK."""


def import_nltk() -> None:
    """Import NLTK with its optional libraries hidden, if `is_allowed`. Otherwise do nothing."""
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
