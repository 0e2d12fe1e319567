"""Results go to standard output, as text or as one JSON object; progress and errors go to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NoReturn

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def report(as_json: bool, fields: Mapping[str, Any], text: str) -> None:
    print(json.dumps(fields) if as_json else text)


def note(text: str) -> None:
    print(text, file=sys.stderr)


def fail(message: str, as_json: bool) -> NoReturn:
    note(f"snapnav: {message}")
    if as_json:
        print(json.dumps({"error": message}))
    sys.exit(1)


def tracked[T](items: Iterable[T], description: str, total: int) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, description, total, console=console, transient=True, disable=not console.is_terminal)
