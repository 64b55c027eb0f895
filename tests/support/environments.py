"""Ways for a test to install packages, offline."""

import os
import site
import sysconfig
import venv
from pathlib import Path


def use_own_environment(folder, monkeypatch):
    """Put its `python` and `hmm` first on the PATH. It sees all that the tests' own has."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    inherited = (f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    (packages / "inherited.pth").write_text("".join(inherited))
    command = folder / "bin" / "hmm"
    command.write_text('#!/bin/sh\nexec "$(dirname "$0")/python" -P -m hmmapps "$@"\n')
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_DEPS", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # which, oddly, turns isolation off


def write_package_metadata(folder, entry_points):
    """Make `folder` look as if a package with these entry points were installed in it."""
    info = folder / "third_party-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: third-party\nVersion: 1\n")
    (info / "entry_points.txt").write_text(entry_points)
    return info
