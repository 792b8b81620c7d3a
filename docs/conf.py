"""Sphinx builds the site from the repository's root, so that each page's links work there as they do in a clone.

sphinx-build -W -c docs . build/site
"""

import shutil
from importlib import metadata
from pathlib import Path

from sphinx.application import Sphinx

project, release = "MathSense Bench", metadata.version("mathsense-bench")
extensions = ["myst_nb"]
html_theme, html_title = "furo", f"{project} {release}"
html_show_copyright = html_copy_source = False

root_doc = "docs/contents"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md", "docs/*.ipynb"]
include_patterns += ["studies/*.md", "benchmarks/README.md", "leaderboard/README.md", "bench/**.md", "plugins/**.md"]
myst_heading_anchors = 4
highlight_language = "text"
# CSV has no lexer, and is shown as plain text.
suppress_warnings = ["misc.highlighting_failure"]

nb_execution_mode, nb_execution_timeout = "force", 120
nb_execution_in_temp = nb_execution_raise_on_error = nb_merge_streams = True
nb_output_stderr = "remove"


def link_to_the_board(app: Sphinx, page: str, source: list[str]) -> None:
    """Keep the board's own page a link, where Sphinx would offer it as a download."""
    source[0] = source[0].replace("[The web page](index.html)", '<a href="index.html">The web page</a>')


def add_pages(app: Sphinx, error: Exception | None) -> None:
    """Copy the board into the site, and make the README its front page."""
    skipped = shutil.ignore_patterns("results")
    shutil.copytree(
        Path(app.srcdir, "leaderboard"), Path(app.outdir, "leaderboard"), ignore=skipped, dirs_exist_ok=True
    )
    Path(app.outdir, "index.html").write_text('<meta http-equiv="refresh" content="0; url=README.html">')


def setup(app: Sphinx) -> None:
    app.connect("source-read", link_to_the_board)
    app.connect("build-finished", add_pages)
