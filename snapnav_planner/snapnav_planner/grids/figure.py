"""The report's figures 3 to 6, for one map."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from snapnav_common.model import Model
from snapnav_planner.grid import BLOCKED, UNSEEN, move_between
from snapnav_planner.grids.agents import SEARCHES, cross, model_named, planner_named
from snapnav_planner.grids.task import Task, Walk
from snapnav_planner.network import PlannerContract, plan

_STEPS_SHOWN, _INCHES = 4, 2.6


def draw(task: Task, planners: Sequence[str]) -> Figure:
    """A row of paths, a row of value maps for each network, and a row of training curves."""
    walks = {name: cross(planner_named(name), task) for name in planners}
    models = {name: model_named(name) for name in walks if name not in SEARCHES}
    curves = {name: model.contract.curve for name, model in models.items() if model.contract.curve}
    count = 1 + len(models) + bool(curves)
    figure = Figure((_INCHES * max(len(walks), _STEPS_SHOWN), _INCHES * count), layout="constrained")
    rows = iter(figure.subfigures(count, squeeze=False).flat)
    for axes, (name, walk) in zip(_panels(next(rows), len(walks)), walks.items(), strict=True):
        # What the agent never saw is paler.
        seen = (walk.known != UNSEEN) | (name == "astar")
        axes.imshow(np.where(task.free, 0.85 + 0.15 * seen, 0.6 - 0.6 * seen), cmap="gray", vmin=0, vmax=1)
        ending = "arrived" if walk.arrived else "crashed" if walk.crashed else "stopped"
        _mark(axes, walk, f"{Path(name).name}: {ending} in {len(walk.path) - 1}")
    for name, model in models.items():
        _values(next(rows), Path(name).name, model, walks[name])
    if curves:
        for axes, (name, curve) in zip(_panels(next(rows), len(curves)), curves.items(), strict=True):
            for key, values in curve.items():
                if key != "minutes":
                    axes.plot(curve["minutes"], values, label=key)
            axes.set_title(f"training of {Path(name).name}", parse_math=False)
            axes.set(xlabel="minutes", ylim=(0, None))
            axes.legend()
    return figure


def _values(row: SubFigure, name: str, model: Model[PlannerContract], walk: Walk) -> None:
    steps = np.linspace(0, max(len(walk.path) - 2, 0), _STEPS_SHOWN).round().astype(int)
    again = Walk(walk.task)
    for axes, step in zip(_panels(row, _STEPS_SHOWN), steps, strict=True):
        while len(again.path) <= step:
            again.move(move_between(again.cell, walk.path[len(again.path)]))
        values = np.ma.array(plan(model, again.known, walk.task.goal).values, mask=again.known == BLOCKED)
        axes.imshow(values, vmin=float(np.quantile(values.compressed(), 0.15)))
        axes.set_facecolor("black")
        _mark(axes, again, f"{name}: values at step {step + 1}")


def _panels(row: SubFigure, count: int) -> list[Axes]:
    return list(row.subplots(1, count, squeeze=False).flat)


def _mark(axes: Axes, walk: Walk, title: str) -> None:
    rows, columns = np.transpose(walk.path)
    axes.plot(columns, rows, ".-", color="tab:orange")
    for (row, column), colour in ((walk.task.start, "tab:blue"), (walk.task.goal, "tab:red")):
        axes.plot(column, row, "*", color=colour, markersize=13, markeredgecolor="white")
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.set(xticks=[], yticks=[])
