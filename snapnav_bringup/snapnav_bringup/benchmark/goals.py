"""Many drives or flights to a goal position, and their figures."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from snapnav_bringup.benchmark.bench import spread, summarise
from snapnav_bringup.ros.goal_drive import Drive, drive, fly
from snapnav_common.motion import HEIGHT
from snapnav_common.points import as_pairs
from snapnav_planner.grids.agents import model_named
from snapnav_planner.navigation.navigator import PLANNING
from snapnav_sim.engines import engine_named
from snapnav_sim.obstacle_field import obstacle_field
from snapnav_sim.suites import GOAL_RADIUS, Scenario, suite_named
from snapnav_sim.world import Split


class GoalSetup(NamedTuple):
    """With no `suite` the quadrotor flies. A picture of each episode goes in the folder `pictures`."""

    planner: str
    pictures: Path | None
    suite: str | None = None
    map: Path | None = None
    engine: str = "fast"


def run_goals(setup: GoalSetup, seeds: range, jobs: int) -> Iterator[Drive]:
    model = "dstar" if setup.planner == "dstar" else str(model_named(setup.planner, ("dstar",)).path.absolute())
    if setup.pictures:
        setup.pictures.mkdir(parents=True, exist_ok=True)
    return spread(partial(_run, setup, model), seeds, jobs)


def summarise_goals(drives: Sequence[Drive]) -> dict[str, Any]:
    moments = [moment for one in drives for moment in one.moments]
    summary = summarise([one.result for one in drives])
    del summary["mean_turns"]
    times = 1000 * np.quantile([moment.planning_s for moment in moments], (0.5, 0.99, 1))
    return summary | {
        "learned_share": float(np.mean([moment.learned for moment in moments])),
        "waiting_share": float(np.mean([moment.status == PLANNING for moment in moments])),
        "planning_ms": dict(zip(("median", "p99", "longest"), times.tolist(), strict=True)),
    }


_suite = cache(suite_named)


def _run(setup: GoalSetup, model: str, seed: int) -> Drive:
    if setup.suite is None:
        result = fly(scenario := obstacle_field(seed), seed, model)
    else:
        with engine_named(setup.engine)() as simulator:
            result = drive(simulator, scenario := _suite(setup.suite, setup.map)(seed, Split.BENCH), seed, model)
    if setup.pictures:
        _draw(scenario, result).savefig(setup.pictures / f"{seed}-{result.result.outcome}.png", bbox_inches="tight")
    return result


def _draw(scenario: Scenario, one: Drive) -> Figure:
    figure = Figure(figsize=(6, 6))
    axes, goal = figure.subplots(), scenario.course.waypoints[-1]
    trail, learned = np.array([moment.position for moment in one.moments]), np.array([m.learned for m in one.moments])
    boxes = [as_pairs(box.corners) for box in scenario.world.boxes if box.bottom < HEIGHT]
    axes.add_collection(PolyCollection(boxes, color="0.8"))
    for points, colour, size, label in (
        (one.charted, "black", 1, "seen"),
        (trail[learned], "tab:blue", 3, "network"),
        (trail[~learned], "tab:orange", 3, "D* Lite"),
    ):
        axes.plot(points.real, points.imag, ".", color=colour, markersize=size, label=label)
    axes.add_patch(Circle(goal, GOAL_RADIUS, color="tab:red", fill=False))
    shown = np.vstack((as_pairs(trail), goal))
    middle, reach = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0).max() / 2 + 3
    x_limits, y_limits = np.add.outer(middle, (-reach, reach))
    title = f"{one.result.outcome} after {one.result.driven:.0f} m and {one.result.seconds:.0f} s"
    axes.set(aspect="equal", xlim=x_limits, ylim=y_limits, xlabel="metres", title=title)
    axes.legend(markerscale=4)
    return figure
