"""Renders the index and all the papers as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from hmmapps.reports.building import folders
from hmmapps.reports.building.composing import SIGNATURE

HEAD = f"""<!doctype html>
<!-- {SIGNATURE} -->
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Reports</title>
"""
STYLE = """<style>
body { font: 16px/1.55 system-ui, sans-serif; color: #1f2328; background: white;
  max-width: 58rem; margin: auto; padding: 0 1rem 4rem; overflow-wrap: break-word }
article + article { border-top: 3px solid #d0d7de; margin-top: 4rem; break-before: page }
h2 { margin-top: 2rem; font-size: 1.25rem }
a { color: #0b62a4 }
img { max-width: 100% }
code { background: #f2f4f6; padding: 0 .2em; font-size: .9em }
blockquote { margin: 1rem 0; padding: .1rem 1rem; background: #fff5d6 }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0;
  font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #d0d7de; text-align: left }
td[style] { white-space: nowrap }
</style>
"""


def render_html_page(reports: Path, names: Sequence[str]) -> str:
    anchors = {f"{name}/{folders.PAPER}": f"#{name}" for name in names}
    articles = [
        f'<article id="{escape(name or "_index")}">\n'
        f"{_render_paper(reports / name, anchors)}</article>\n"
        for name in ("", *names)
    ]
    return "".join([HEAD, STYLE, *articles, "</html>\n"])


def _render_paper(folder: Path, anchors: Mapping[str, str]) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    plots = {file.name: file for file in folders.list_plots(folder)}
    blocks = parser.parse(folders.read_paper(folder) or "")
    for token in (token for block in blocks for token in block.children or ()):
        if token.type == "image":
            file = plots.get(str(token.attrs["src"]))
            content = b64encode(file.read_bytes()).decode() if file else ""
            token.attrs["src"] = f"data:image/png;base64,{content}"
        elif token.type == "link_open":
            token.attrs["href"] = anchors.get(str(token.attrs["href"]), token.attrs["href"])
    return str(parser.renderer.render(blocks, parser.options, {}))
