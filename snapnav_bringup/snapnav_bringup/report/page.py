"""Writing the page."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from snapnav_bringup.report.story import Story
from snapnav_common.errors import SnapNavError
from snapnav_common.journal.entries import Run

MOST_RUNS = 20


def check_page(path: Path) -> None:
    """Before the work, which may be long."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise SnapNavError(f"the report is a web page, so {path} must end in .html")
    if not os.access(path.parent, os.W_OK):
        raise SnapNavError(f"cannot write to the folder {path.parent}")


def write_page(
    path: Path, title: str, runs: Sequence[Run], remark: str = "", summary: Mapping[str, Any] | None = None
) -> None:
    """`summary` is a benchmark's. The page shows a building's inside, so like a record it is its owner's alone."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    stories = [Story(run) for run in runs]
    text = templates.get_template("page.html").render(title=title, remark=remark, summary=summary, stories=stories)
    path.touch(0o600)
    path.write_text(text, "utf-8", "replace")
