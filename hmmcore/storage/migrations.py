"""Upgrading the manifests of older model files as they are read.

To change the format, append a function to `_MIGRATIONS`, which raises `FORMAT_VERSION` by one.
"""

from collections.abc import Iterator
from typing import Any

Manifest = dict[str, Any]


def _use_stable_names(manifest: Manifest) -> None:
    """From version 1 to 2: the table app's family is no longer named by its module."""
    for model in _find_models(manifest["content"]):
        if model["family"] == "hmmapps.table.family.Mixed":
            model["family"] = "table.Mixed"


_MIGRATIONS = (_use_stable_names,)

FORMAT_VERSION = len(_MIGRATIONS) + 1


def upgrade(manifest: Manifest) -> Manifest:
    """Bring a manifest up to `FORMAT_VERSION` in place, and return it."""
    for migrate in _MIGRATIONS[manifest["version"] - 1 :]:
        migrate(manifest)
        manifest["version"] += 1
    return manifest


def _find_models(content: Any) -> Iterator[dict[str, Any]]:
    """Yield each encoded `HMM`, however deeply it is nested."""
    if isinstance(content, dict):
        if "$hmm" in content:
            yield content["$hmm"]
        content = list(content.get("$dict", content).values())
    # Lists may hold a whole vocabulary, so those without containers are passed over at once.
    if isinstance(content, list) and not {dict, list}.isdisjoint(map(type, content)):
        for item in content:
            yield from _find_models(item)
