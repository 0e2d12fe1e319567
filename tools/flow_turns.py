"""How many turns `teach` finds by optical flow alone: `./run exec python tools/flow_turns.py [DRIVES] [FIRST_SEED]`.

Half of the drives are in `paper` worlds and half in `varied` ones, where the driver weaves round obstacles. A turn is
found if it has the right direction and its corner lies within it. A drive that `teach` refuses loses all its turns.
"""

import sys
from collections import Counter

from snapnav_commander.recordings import Frames, Recording
from snapnav_commander.teaching.teach import trace
from snapnav_commander.teaching.turns import find_turns
from snapnav_common.camera import Colour
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper, varied


def tally(simulator: Simulator, seed: int) -> Counter[str]:
    scenario = (paper, varied)[seed % 2](seed)
    drive, corners = demonstrate(simulator, scenario, seed), scenario.course.corners

    def film(step: int) -> Colour:
        simulator.step((0, 0))  # for fresh sensor noise
        return simulator.rgbd(drive.poses[step])[0][0]

    try:
        turns = find_turns(trace(Recording(Frames(len(drive.poses), film)))[1])
    except SnapNavError:
        return Counter(corners=len(corners), refused_drives=1)
    found = sum(
        any(
            (turn.angle > 0) == (corner.command is Command.LEFT)
            and drive.along[turn.begin] <= corner.along <= drive.along[turn.end]
            for turn in turns
        )
        for corner in corners
    )
    return Counter(corners=len(corners), found=found, spurious=max(len(turns) - found, 0))


def main(drives: int = 200, first: int = 0) -> None:
    simulator = Simulator()
    total = sum((tally(simulator, seed) for seed in range(first, first + drives)), Counter[str]())
    found, spurious = (total[name] / total["corners"] for name in ("found", "spurious"))
    print(f"{dict(total)}: {found:.1%} found, {spurious:.1%} spurious")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
