import dataclasses
import math
from statistics import fmean

import numpy as np
import pytest
from PIL import Image

from snapnav_common.camera import Camera
from snapnav_common.command import Command
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import RADIUS, STILL
from snapnav_sim.demonstration import demonstrate
from snapnav_sim.dynamics import clearance
from snapnav_sim.kernel import pack_boxes
from snapnav_sim.simulator import Simulator
from snapnav_sim.suites import changed, long, paper, suite_named, varied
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


@pytest.mark.parametrize("suite", [paper, varied, changed, long])
def test_a_demonstration_reaches_the_goal_and_differs_by_seed(suite):
    simulator = Simulator()
    for seed in range(15):
        scenario = suite(seed).as_taught()
        drive = demonstrate(simulator, scenario, seed)
        assert not simulator.contact[0]
        assert math.dist(drive.poses[-1, :2], scenario.course.waypoints[-1]) < 0.15
    assert not np.array_equal(drive.poses[:20], demonstrate(simulator, scenario, 99).poses[:20])


def ideal_steps(course):
    return 5 * (course.length / 0.3 + (np.abs(np.diff(course.headings)).sum() + math.tau) / (math.pi / 6))


def test_changed_worlds_keep_the_benchmarks_rules():
    replaced, yaws = [], []
    for scenario in map(changed, range(60)):
        earlier, course, boxes = scenario.as_taught().world, scenario.course, pack_boxes(scenario.world.boxes)
        assert 1.2 <= course.width <= 2.5
        assert scenario.start.distance_to(course.start) <= 0.5
        assert scenario.step_limit == pytest.approx(2 * ideal_steps(course), abs=1)
        assert (earlier.room.ambient != scenario.world.room.ambient, scenario.optics.blur > 0) == (True, True)
        new, straight = boxes[len(earlier.boxes) :], scenario.as_taught().course.path
        assert 1 <= len(new) <= 3
        assert all(min(clearance(box[None], x, y) for x, y in straight) < 0.1 for box in new)
        for x, y, cos, sin, *_ in new:  # somewhere beside it a disc 0.7 m across fits
            gaps = [clearance(boxes, x - aside * sin, y + aside * cos) for aside in np.arange(-1.5, 1.5, 0.005)]
            assert max(gaps) + RADIUS > 0.345
        pairs = zip(earlier.boxes, scenario.world.boxes, strict=False)
        replaced += [old.texture != now.texture for old, now in pairs if old.top < earlier.room.height]
        yaws.append(scenario.start.relative_to(course.start).yaw)
    assert fmean(replaced) == pytest.approx(0.2, abs=0.03)
    assert np.ptp(yaws) > 5.5


def test_a_person_walks_the_changed_course_and_never_into_a_robot_that_stands_on_it():
    for scenario in map(changed, range(6)):
        simulator, course = Simulator(camera=Camera.from_fov(32, 24)), scenario.course
        walker, views = dataclasses.replace(scenario, start=course.start).stage(simulator), set()
        for _ in range(300):
            walker.step(simulator, 0.2)
            simulator.step(STILL)
            views.add(simulator.depth(exact=True).tobytes())
            assert not simulator.contact[0]
        assert len(views) > 5


def test_long_routes_keep_the_benchmarks_rules():
    scenarios = [long(seed) for seed in range(25)]
    angles = np.degrees(np.abs(np.concatenate([np.diff(s.course.headings) for s in scenarios])))
    assert all(40 <= s.course.length <= 60 and 6 <= len(s.course.corners) <= 10 for s in scenarios)
    assert all(s.step_limit == pytest.approx(1.5 * ideal_steps(s.course), abs=1) for s in scenarios)
    assert 60 <= angles.min() < 70 < 110 < angles.max() <= 120
    room = [
        [clearance(pack_boxes(s.world.boxes), x, y) + RADIUS for x, y in s.course.path[::4]] for s in scenarios[:10]
    ]
    assert fmean(min(gaps) < 0.55 for gaps in room) > 0.7  # doorways
    assert fmean(max(gaps) > 1.8 for gaps in room) > 0.7  # halls


@pytest.fixture
def ring(tmp_path):
    """A corridor 2 m wide round a block of 10 x 6 m, with a stub at its top left, in unknown space."""
    picture = np.full((140, 160), 205, np.uint8)
    picture[30:130, 10:150] = picture[10:30, 10:30] = 254
    picture[50:110, 30:130] = 0
    Image.fromarray(picture).save(tmp_path / "ring.pgm")
    (tmp_path / "ring.yaml").write_text("image: ring.pgm\nresolution: 0.1\nnegate: 0\nfree_thresh: 0.25\n")
    return tmp_path / "ring.yaml"


def test_a_map_is_raised_where_it_is_not_free_and_the_right_way_up(ring):
    scenario = suite_named("building", ring)(0, Split.BENCH)
    boxes = pack_boxes(scenario.world.boxes)
    assert 15 <= scenario.course.length <= 40
    for x, y in ((8.05, 2.05), (2.05, 6), (2.05, 12.05)):
        assert clearance(boxes, x, y) + RADIUS == pytest.approx(1, abs=0.07)


def test_routes_in_a_real_building_can_be_driven(data):
    building, simulator = suite_named("building", data / "maps/willow-full.yaml"), Simulator()
    for seed in range(5):
        scenario = building(seed, Split.BENCH)
        demonstrate(simulator, scenario, seed)
        assert (15 <= scenario.course.length <= 40, simulator.contact[0]) == (True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image: gone.pgm\nresolution: 0.1", "cannot read the map"),
        ("image: ring.pgm", "resolution: Field required"),
        ("image: ring.yaml\nresolution: 0.1", "cannot read the map"),
        ("image: ring.pgm\nresolution: 0.01", "no room for a route"),
        ("[", "not a map's YAML"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(ring, text, message):
    ring.write_text(text)
    with pytest.raises(SnapNavError, match=message):
        suite_named("building", ring)(0, Split.BENCH)


def test_the_way_back_goes_round_the_obstacles_too():
    simulator = Simulator()
    for seed in range(15):
        demonstrate(simulator, varied(seed).as_taught(back=True), seed)
        assert not simulator.contact[0]
