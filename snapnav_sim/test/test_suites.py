import math
from statistics import fmean

import numpy as np
import pytest
from PIL import Image

from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import RADIUS
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.dynamics import clearance
from snapnav_sim.kernel import pack_boxes
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import paper, varied
from snapnav_sim.textures import Textures
from snapnav_sim.world import Split


@pytest.fixture(scope="module")
def scenarios():
    return [paper(seed) for seed in range(300)]


def textures(world):
    return {box.texture for box in world.boxes} | {world.room.floor_texture, world.room.ceiling_texture}


def test_paper_routes_keep_the_benchmarks_rules(scenarios):
    courses = [scenario.course for scenario in scenarios]
    assert all(6 <= course.length <= 15 and len(course.corners) >= 2 for course in courses)
    assert fmean(course.length for course in courses) >= 9
    assert fmean(len(course.corners) for course in courses) >= 2.5
    assert fmean(course.openings_passed > 0 for course in courses) >= 0.5
    assert fmean(not corner.walled for course in courses for corner in course.corners) >= 0.25
    assert 0.4 < fmean(corner.command is Command.LEFT for course in courses for corner in course.corners) < 0.6


def test_paper_starts_and_step_limits_keep_the_benchmarks_rules(scenarios):
    for scenario in scenarios:
        course, start = scenario.course, scenario.start.relative_to(scenario.course.start)
        assert max(abs(start.x), abs(start.y)) <= 0.1
        assert abs(start.yaw) <= math.radians(10)
        assert scenario.step_limit == pytest.approx(
            max(300, 1.3 * 5 * (course.length / 0.3 + 3 * len(course.corners))), abs=1
        )


def test_paper_corridors_are_a_metre_wide_among_furniture_of_several_heights(scenarios):
    for scenario in scenarios[:40]:
        boxes, path = pack_boxes(scenario.world.boxes), scenario.course.path
        half_widths = [clearance(boxes, x, y) + RADIUS for x, y in path[: round(scenario.course.length / 0.05)]]
        assert 0.47 < min(half_widths) <= np.median(half_widths) < 0.62
        assert scenario.world.room.size == 10
        assert len({round(2 * box.top) for box in scenario.world.boxes}) >= 4
        assert len(textures(scenario.world)) < len(scenario.world.boxes) / 4


def test_a_seed_always_gives_the_same_world():
    assert paper(7).world == paper(7).world != paper(8).world


def test_training_never_meets_the_benchmarks_worlds_or_textures(scenarios):
    training = [suite(seed, Split.TRAIN) for seed in range(150) for suite in (paper, varied)]
    assert not {s.world for s in training} & {s.world for s in scenarios}
    assert not set().union(*(textures(s.world) for s in training)) & set().union(
        *(textures(s.world) for s in scenarios)
    )


def test_a_users_textures_are_held_out_in_the_same_way(tmp_path):
    with pytest.raises(SnapNavError, match="holds no pictures"):
        Textures(tmp_path)
    for shade in range(8):
        Image.new("L", (9, 7), shade).save(tmp_path / f"{shade}.png")
    bank = Textures(tmp_path)
    shades = [
        {int(bank.picture(n)[0, 0, 0]) for seed in range(9) for n in textures(paper(seed, split).world)}
        for split in Split
    ]
    assert shades == [{0, 4}, {1, 2, 3, 5, 6, 7}]


@pytest.mark.parametrize("suite", [paper, varied])
def test_a_demonstration_reaches_the_goal_and_differs_by_seed(suite):
    simulator = Simulator()
    for seed in range(15):
        scenario = suite(seed)
        drive = demonstrate(simulator, scenario, seed)
        assert not simulator.contact[0]
        assert math.dist(drive.poses[-1, :2], scenario.course.waypoints[-1]) < 0.15
    assert not np.array_equal(drive.poses[:20], demonstrate(simulator, scenario, 99).poses[:20])
