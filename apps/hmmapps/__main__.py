"""The `hmm` command as a process of its own."""

import sys

from hmmapps import light_imports
from hmmapps.cli import main


def run() -> int:
    light_imports.is_allowed = True
    return main()


if __name__ == "__main__":
    sys.exit(run())
