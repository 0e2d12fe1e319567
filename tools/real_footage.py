"""The commander on routes that were filmed twice: `./run exec python tools/real_footage.py DATA [MORE_SETS]`.

DATA holds routes/rtabmap_loop and routes/corridor. Each folder in MORE_SETS has `first/` and `second/`, whose frames
of one number show one place, and a `tolerance` file. Beside the commander stands a baseline: the same encoder's best
match per patch, with the threshold that does best on that very set.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from snapnav_commander.commander import Commander
from snapnav_commander.encoded_route import encode_route
from snapnav_commander.matcher import Matcher, load_model
from snapnav_commander.recordings import open_folder
from snapnav_commander.replay import replay
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.pictures import encode_jpeg
from snapnav_common.route import Route, Snapshot

RUN_UP, CLIP_GAP = (4, 24), 5
WHOLE_ROUTES, FOREIGN_FRAMES = 20, 44


class Footage(NamedTuple):
    name: str
    first: list[Colour]
    second: list[Colour]
    tolerance: int


Fire = Callable[[Sequence[int], range, bool], list[int]]
"""From the frames of a route's snapshots, the frames to replay and whether those are of another building, to the frame
at which each snapshot in turn fired."""


def score(footage: Footage, fire: Fire, foreign_frames: int) -> tuple[float, float, float, float]:
    """The shares that are right, that fire on a clip, that fire in another building, and of whole routes that are
    right."""
    rng, end = np.random.default_rng(0), len(footage.second)
    places = range(RUN_UP[0], len(footage.first))

    def right(route: Sequence[int], start: int) -> bool:
        # A command that has not come by the end of its tolerance is wrong, whatever follows.
        fired = fire(route, range(start, min(route[-1] + footage.tolerance + 1, end)), False)
        return len(fired) == len(route) and bool(np.abs(np.subtract(fired, route)).max() <= footage.tolerance)

    singles = [right([place], place - int(rng.integers(RUN_UP[0], min(RUN_UP[1], place) + 1))) for place in places]
    clips = [bool(fire([place], range(max(place - RUN_UP[1], 0), place - CLIP_GAP + 1), False)) for place in places[1:]]
    foreign = [bool(fire([place], range(foreign_frames), True)) for place in places]
    wholes = []
    for _ in range(WHOLE_ROUTES):
        legs = rng.integers(RUN_UP[0], min(RUN_UP[1], (len(footage.first) - 1) // 4) + 1, 4)
        start = int(rng.integers(len(footage.first) - legs.sum()))
        wholes.append(right((start + np.cumsum(legs)).tolist(), start))
    return float(np.mean(singles)), float(np.mean(clips)), float(np.mean(foreign)), float(np.mean(wholes))


def commander(matcher: Matcher, footage: Footage, elsewhere: list[Colour]) -> Fire:
    def fire(places: Sequence[int], shown: range, foreign: bool) -> list[int]:
        commands = [Command.LEFT] * (len(places) - 1) + [Command.STOP]
        route = Route(
            "", tuple(Snapshot(encode_jpeg(footage.first[p]), c) for p, c in zip(places, commands, strict=True))
        )
        frames = ((elsewhere if foreign else footage.second)[index] for index in shown)
        return [shown[event.frame] for event in replay(Commander(matcher, encode_route(matcher, route)), frames)]

    return fire


def baseline(matcher: Matcher, footage: Footage, elsewhere: list[Colour]) -> tuple[float, float, float, float]:
    first, *others = (
        np.stack([matcher.encode(frame) for frame in frames]) for frames in (footage.first, footage.second, elsewhere)
    )
    similar = [np.stack([(frames @ snapshot.T).max(axis=1).mean(axis=1) for snapshot in first]) for frames in others]

    def at(threshold: float) -> Fire:
        def fire(places: Sequence[int], shown: range, foreign: bool) -> list[int]:
            fired: list[int] = []
            for frame in shown:
                if len(fired) < len(places) and similar[foreign][places[len(fired)], frame] >= threshold:
                    fired.append(frame)
            return fired

        return fire

    return max(
        score(footage, at(threshold), len(elsewhere))
        for threshold in np.quantile(similar[0], np.linspace(0.85, 0.999, 60))
    )


def main(data: Path, more: Path | None = None) -> None:
    def read(folder: Path) -> list[Colour]:
        return list(open_folder(folder).frames)

    loop, corridor = read(data / "routes/rtabmap_loop/frames"), data / "routes/corridor"
    sets = [
        Footage("rtabmap_loop", loop[:40], loop[40:], 1),
        Footage("corridor", read(corridor / "ref"), read(corridor / "query"), 2),
    ]
    sets += [
        Footage(file.parent.name, read(file.parent / "first"), read(file.parent / "second"), int(file.read_text()))
        for file in (sorted(more.glob("*/tolerance")) if more else ())
    ]
    matcher = Matcher(load_model())
    print("set, snapshots: right, false on clips, false elsewhere, whole routes (the baseline's in brackets)")
    for footage in sets:
        elsewhere = sets[footage is sets[0]].second[:FOREIGN_FRAMES]
        figures = zip(
            score(footage, commander(matcher, footage, elsewhere), len(elsewhere)),
            baseline(matcher, footage, elsewhere),
            strict=True,
        )
        print(
            f"{footage.name}, {len(footage.first) - RUN_UP[0]}: "
            + ", ".join(f"{ours:.1%} ({base:.1%})" for ours, base in figures),
            flush=True,
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
