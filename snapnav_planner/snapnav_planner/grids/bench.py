"""The report's measure, under stricter rules: a crash ends the walk, and a failure counts as the step limit."""

import math
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from snapnav_planner.grids.agents import Planner, cross, true_path
from snapnav_planner.grids.task import Task


def score(planner: Planner, tasks: Iterable[Task]) -> dict[str, Any]:
    differences, failures, crashes, steps, seconds = [], [], 0, 0, 0.0
    for index, task in enumerate(tasks):
        shortest, began = len(true_path(task)) - 1, time.perf_counter()
        walk = cross(planner, task)
        seconds, steps = seconds + time.perf_counter() - began, steps + len(walk.path) - 1
        differences.append(abs((len(walk.path) - 1 if walk.arrived else task.step_limit) - shortest))
        failures += [] if walk.arrived else [index]
        crashes += walk.crashed
    return {
        "episodes": len(differences),
        "success": len(differences) - len(failures),
        "crashed": crashes,
        "path_difference": float(np.mean(differences)),
        "standard_error": float(np.std(differences)) / math.sqrt(len(differences)),
        "ms_per_step": 1000 * seconds / max(steps, 1),
        "failures": failures,
    }
