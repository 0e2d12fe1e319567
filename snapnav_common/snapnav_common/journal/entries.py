"""A goal's journal: one JSON object a line. Times are seconds since the goal began."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from snapnav_common.errors import SnapNavError
from snapnav_common.route import MAX_SNAPSHOTS

FORMAT_VERSION = 1
DEFAULT_RUNS_DIR = "~/.snapnav/runs"


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Began(_Entry):
    """`snapshots` has each one's command and label."""

    kind: Literal["began"] = "began"
    version: int = FORMAT_VERSION
    title: str
    date: str = ""
    snapshots: list[tuple[str, str]] = []


class Step(_Entry):
    """It holds until the next. `position` is by odometry, and `status` says what holds the robot up."""

    kind: Literal["step"] = "step"
    time: float
    position: tuple[float, float] | None = None
    command: str = ""
    match: float = 0.0
    status: str = ""


class Picture(_Entry):
    """Of a `snapshot`: its own picture (`taught`), the frame that `fired` it, or the `nearest` if none did. Or what the
    camera saw when the robot was `held` up, or `last`."""

    kind: Literal["picture"] = "picture"
    time: float
    role: Literal["taught", "fired", "nearest", "held", "last"]
    snapshot: int = Field(0, ge=0, lt=MAX_SNAPSHOTS)
    match: float = 0.0
    jpeg_base64: str = Field(pattern="^[A-Za-z0-9+/=]*$")


class Ended(_Entry):
    """`cause` is `arrived` or says why not. Unless it is `whole`, entries before this one were left out for space."""

    kind: Literal["ended"] = "ended"
    time: float
    cause: str
    message: str = ""
    reached: int = 0
    whole: bool = True


Entry = Began | Step | Picture | Ended
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


@dataclass
class Run:
    """One goal. It has not `ended` if it is under way, or if its node was killed."""

    began: Began
    steps: list[Step] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    ended: Ended | None = None


def parse(lines: Iterable[str | bytes], source: str) -> Iterator[Entry]:
    """A last line that a kill or a power cut left unfinished is passed over."""
    damaged = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if damaged:
            raise SnapNavError(f"{source} is not a record of goals, or is damaged: entry {damaged} cannot be read")
        try:
            entry = _ENTRY.validate_json(line)
        except ValidationError:
            damaged = number
            continue
        if isinstance(entry, Began) and entry.version > FORMAT_VERSION:
            raise SnapNavError(
                f"{source} has format version {entry.version}; this SnapNav reads up to {FORMAT_VERSION}"
            )
        yield entry


def gather(entries: Iterable[Entry]) -> list[Run]:
    """What comes before any goal's beginning, as in a bag that was started late, is a run with no title."""
    runs: list[Run] = []
    for entry in entries:
        if isinstance(entry, Began) or not runs or runs[-1].ended:
            runs.append(Run(entry if isinstance(entry, Began) else Began(title="a goal that was already under way")))
        if isinstance(entry, Step):
            runs[-1].steps.append(entry)
        elif isinstance(entry, Picture):
            runs[-1].pictures.append(entry)
        elif isinstance(entry, Ended):
            runs[-1].ended = entry
    return runs
