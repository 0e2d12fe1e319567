"""Writing files so that nothing is lost."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snapnav_common.errors import SnapNavError


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A draft to write, which becomes `path` once it is complete. So a kill never leaves half a file."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_output(path: Path, what: str, *suffixes: str) -> None:
    """Before the work, which may be long."""
    if path.suffix.lower() not in suffixes:
        raise SnapNavError(f"{what}, so {path} must end in {' or '.join(suffixes)}")
    if not os.access(path.parent, os.W_OK):
        raise SnapNavError(f"cannot write to the folder {path.parent}; name another place")
