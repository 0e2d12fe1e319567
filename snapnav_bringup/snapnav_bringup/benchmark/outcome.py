"""How an episode went, and how that is judged."""

from enum import StrEnum
from typing import NamedTuple

from snapnav_commander.commander import Decision
from snapnav_common.camera import Colour
from snapnav_common.motion import STILL, Pose
from snapnav_common.route import Route
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import GOAL_RADIUS
from snapnav_sim.world import Course


class Outcome(StrEnum):
    SUCCESS = "success"
    CONTACT = "contact"
    TIMEOUT = "timeout"
    WRONG_STOP = "wrong_stop"
    GAVE_UP = "gave_up"


class Result(NamedTuple):
    """`miss` is how far from the goal the robot ended, and `driven` how far it went, in metres. `images` is how many
    pictures guided it."""

    seed: int
    outcome: Outcome
    length: float
    turns: int
    seconds: float
    driven: float
    miss: float
    message: str
    images: int = 0


class Moment(NamedTuple):
    """One step, for whoever watches. The oracle has no `route`."""

    pose: Pose
    colour: Colour
    decision: Decision
    route: Route | None


def judge(simulator: Simulator, course: Course, claimed: Outcome) -> tuple[Outcome, float]:
    """Let the robot brake, then hold what it claims against the truth. Also gives its distance from the goal."""
    while simulator.velocities.any():
        simulator.step(STILL)
    return judge_stop(complex(*simulator.poses[0, :2]), simulator.contact[0], course, claimed)


def judge_stop(position: complex, touched: bool, course: Course, claimed: Outcome) -> tuple[Outcome, float]:
    miss = abs(position - complex(*course.waypoints[-1]))
    if touched:
        return Outcome.CONTACT, miss
    return Outcome.WRONG_STOP if claimed is Outcome.SUCCESS and miss > GOAL_RADIUS else claimed, miss
