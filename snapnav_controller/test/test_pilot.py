"""The pilot, through the controller and its guard, in small worlds of thin walls. Points are x + iy."""

import cmath
import math
from itertools import pairwise

import numpy as np
import pytest

from snapnav_common.command import Aim, Command, Sighting
from snapnav_common.motion import Pose
from snapnav_controller.controller import Controller, ControllerSettings
from snapnav_controller.driver import Observation
from snapnav_controller.pilot import Pilot
from snapnav_sim.simulator import Simulator
from snapnav_sim.world import Box, Room, World

CORRIDOR = ((-1 + 0.7j, 20 + 0.7j), (-1 - 0.7j, 20 - 0.7j))


class Drive:
    """`walls` are polylines. `path` holds the true poses, and `motions` what the controller sent."""

    def __init__(self, *walls, yaw=0.0, **settings):
        boxes = [
            Box(((a + b) / 2).real, ((a + b) / 2).imag, cmath.phase(b - a), abs(b - a), 0.04, 0, 2.5, 0)
            for wall in ((50 + 50j, 51 + 50j), *walls)
            for a, b in pairwise(map(complex, wall))
        ]
        self.simulator = Simulator()
        self.simulator.place(0, World(Room(20, 2.5, 256, 257, 1, 3, 0.8, 0), tuple(boxes)), Pose(0, 0, yaw), 3)
        self.controller = Controller(Pilot(), ControllerSettings(**settings))
        self.path, self.motions, self.slip = [Pose(0, 0, yaw)], [], 0

    @property
    def at(self):
        return self.path[-1].point

    def run(self, seconds, command=Command.FORWARD, aim=lambda _: Aim(), until=lambda _: False):
        for _ in range(5 * seconds):
            x, y, yaw = self.simulator.sensed_odometry[0].tolist()
            seen = self.simulator.depth()[0], self.simulator.camera, Pose(x, y + self.slip, yaw)
            motion = self.controller.step(Observation(len(self.path) / 5, command, *seen, aim=aim(self.path[-1])))
            self.simulator.step(motion.velocity)
            self.path.append(Pose(*self.simulator.poses[0].tolist()))
            self.motions.append(motion)
            assert not self.simulator.contact[0]
            if motion.blocked or until(self.at):
                break
        return self


def test_it_finds_a_corridors_middle_and_direction_and_drives_smoothly():
    drive = Drive((-1 + 1.1j, 20 + 1.1j), (-1 - 0.5j, 20 - 0.5j), yaw=0.2).run(30)
    assert drive.at == pytest.approx(8.7 + 0.3j, abs=0.45)
    assert drive.at.imag == pytest.approx(0.3, abs=0.1)
    assert np.abs(np.diff([motion.velocity for motion in drive.motions[60:]], axis=0)).mean() < 0.03


@pytest.mark.parametrize("footprint", ["", "[[0.2, 0.16], [-0.2, 0.16], [-0.2, -0.16], [0.2, -0.16]]"])
def test_it_passes_a_doorway_that_is_off_its_line(footprint):
    assert Drive(*CORRIDOR, (3 - 0.7j, 3 - 0.15j), (3 + 0.65j, 3 + 0.7j), footprint=footprint).run(25).at.real > 5


def test_it_goes_round_a_deep_box_and_keeps_clear_of_the_side_that_it_cannot_see():
    drive = Drive((2 + 0.15j, 2 - 0.5j, 2.8 - 0.5j, 2.8 + 0.15j, 2 + 0.15j)).run(35)
    assert min(pose.y for pose in drive.path if 2 < pose.x < 2.8) > 0.15 + 0.25
    assert (drive.at.real > 5, abs(drive.at.imag) < 0.25) == (True, True)


def test_it_keeps_its_heading_across_an_open_room_and_steers_by_a_sighting():
    assert abs(Drive().run(30).at.imag) < 0.2

    def sighting(pose):
        return Aim(sighting=Sighting(*Pose(7, 1, 0.14).relative_to(pose), 0.15, 0.05))

    assert Drive().run(30, aim=sighting, until=lambda at: at.real > 7).at.imag == pytest.approx(1, abs=0.15)


def test_it_follows_a_gentle_bend():
    way = cmath.rect(12, math.radians(30))
    drive = Drive((-1 + 0.7j, 2.8 + 0.7j, 2.8 + 0.7j + way), (-1 - 0.7j, 3.2 - 0.7j, 3.2 - 0.7j + way)).run(35)
    assert ((drive.at - 3) / way * 12) == pytest.approx(7, abs=1)


def side_openings(*middles, degrees=90):
    """The corridor, with others 1 m wide off it to the left."""
    way, left = cmath.rect(8, math.radians(degrees)), [-1 + 0.7j]
    for middle in middles:
        mouth = middle + 0.7 * way / way.imag
        near, far = (mouth + side * 0.5 * abs(way) / way.imag for side in (-1, 1))
        left += [near, near + way, far + way, far]
    return (*left, 20 + 0.7j), CORRIDOR[1]


@pytest.mark.parametrize("error", [-0.5, 0, 0.5])
def test_it_takes_the_opening_nearest_to_where_the_junction_is_said_to_be(error):
    drive = Drive(*side_openings(2, 4, 6)).run(20, until=lambda at: at.real > 2.5 + error)
    drive.run(9, Command.LEFT, until=lambda at: at.real > 3.5 + error).run(15)
    assert (drive.at.real, drive.at.imag > 2) == (pytest.approx(4, abs=0.2), True)


@pytest.mark.parametrize(("degrees", "hint"), [(60, False), (120, False), (45, True), (135, True)])
def test_it_takes_a_slanted_opening(degrees, hint):
    def aim(pose):
        return Aim(4 - pose.x, math.radians(degrees) if hint else None)

    drive = Drive(*side_openings(4, degrees=degrees)).run(20, until=lambda at: at.real > 2.5)
    drive.run(9, Command.LEFT, aim, until=lambda at: at.real > 3.5).run(25)
    assert math.degrees(cmath.phase(drive.at - 4)) == pytest.approx(degrees, abs=5)
    assert abs(drive.at - 4) > 3.5


@pytest.mark.parametrize("overshot", [1, 4])
def test_it_turns_back_to_a_junction_that_it_overshot(overshot):
    drive = Drive(*side_openings(3)).run(40, until=lambda at: at.real > 3 + overshot)
    drive.run(1, Command.LEFT, lambda _: Aim(-overshot)).run(40, until=lambda at: at.imag > 2.5)
    assert drive.at == pytest.approx(3 + 2.5j, abs=0.25)


def test_with_no_command_it_does_not_go_round_a_corner_but_ends_blocked():
    drive = Drive((-1 + 0.6j, 2.4 + 0.6j, 2.4 + 9j), (-1 - 0.6j, 3.6 - 0.6j, 3.6 + 9j)).run(60)
    assert drive.motions[-1].blocked
    assert max(pose.y for pose in drive.path) < 0.7


def test_a_jump_in_odometry_does_not_send_it_off_sideways():
    drive = Drive().run(5)
    drive.slip = 3
    assert abs(drive.run(30).at.imag) < 0.5
    assert drive.at.real > 5
