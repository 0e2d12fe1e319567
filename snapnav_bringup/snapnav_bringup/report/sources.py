"""Where a page's runs come from: a record, a bag, a replayed recording or a benchmark's episode."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from snapnav_commander.commander import Decision
from snapnav_commander.recordings import is_bag
from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError
from snapnav_common.journal.chronicle import Chronicle
from snapnav_common.journal.entries import Entry, Run, gather, parse
from snapnav_common.journal.folder import last_record
from snapnav_common.motion import CONTROL_PERIOD
from snapnav_common.route import Route

if TYPE_CHECKING:
    from snapnav_bringup.benchmark.episode import Arena
    from snapnav_bringup.benchmark.outcome import Moment

_JOURNALS = ("commander/journal", "planner/journal")
_LONGEST_LINE = 1 << 26


def recorded(path: Path) -> list[Run]:
    """Of a record, the last in a folder of them, or a bag."""
    if is_bag(path):
        from snapnav_commander.recordings.bag_topics import read_texts

        runs = [run for lines in read_texts(path, _JOURNALS) for run in gather(parse(lines, str(path)))]
        if not runs:
            raise SnapNavError(
                f"the bag has no goal on {' or '.join(_JOURNALS)}: record that topic too, or give --route to replay "
                "the bag's pictures"
            )
        return sorted(runs, key=lambda run: run.began.date)
    with (path := last_record(path) if path.is_dir() else path).open("rb") as file:
        if file.peek(1)[:1] not in (b"{", b""):
            raise SnapNavError(f"{path} is not a record of goals. A video needs --route")
        runs = gather(parse(iter(lambda: file.readline(_LONGEST_LINE), b""), str(path)))
    if not runs:
        raise SnapNavError(f"{path} holds no goal")
    return runs


def replayed(route: Route, steps: Iterable[tuple[Colour, Decision]], seconds_each: float) -> list[Run]:
    entries: list[Entry] = []
    chronicle, time = Chronicle(entries.append, f"{route.name}, replayed", route, 0.0), 0.0
    for index, (colour, decision) in enumerate(steps):
        chronicle.note(time := index * seconds_each, None, decision.command.word, "", decision.sight(colour))
        if decision.ended is not None:
            chronicle.end(time, decision.ended, decision.message)
            break
    else:
        chronicle.end(time, "unfinished", "the recording ended before the stop was recognised")
    return gather(entries)


def simulated(arena: "Arena", seed: int) -> Run:
    """The episode is driven again. Of round trips, it is the last drive."""
    moments: list[Moment] = []

    def watch(moment: "Moment") -> None:
        if moments and moments[-1].decision.ended is not None:
            moments.clear()
        moments.append(moment)

    result, entries = arena.run(seed, watch), list[Entry]()
    chronicle = Chronicle(entries.append, f"seed {seed}", moments[0].route if moments else None, 0.0)
    for step, (pose, colour, decision, _) in enumerate(moments):
        status = decision.message if decision.ended is None else ""
        chronicle.note(step * CONTROL_PERIOD, pose, decision.command.word, status, decision.sight(colour))
    said = "; ".join(filter(None, (f"{result.miss:.1f} m from the goal", result.message)))
    chronicle.end(len(moments) * CONTROL_PERIOD, result.outcome.value, said)
    return gather(entries)[0]
