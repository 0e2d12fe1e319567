"""Writing the page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from snapnav_bringup.report.story import Story
from snapnav_common.files import check_output
from snapnav_common.journal.entries import Run

MOST_RUNS = 20


def check_page(path: Path) -> None:
    check_output(path, "the report is a web page", ".html", ".htm")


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
    path.chmod(0o600)  # if it was there
    path.write_text(text, "utf-8", "replace")
