import math

import numpy as np
import pytest

from snapnav_commander.teaching.turns import find_turns

QUARTER = math.pi / 2


def path(*stretches):
    """Poses along stretches of (metres, radians), in 30 steps each or one for every 5 cm."""
    steps = [
        np.full((count := max(30, round(metres / 0.05)), 2), (metres / count, angle / count))
        for metres, angle in stretches
    ]
    lengths, turns = np.concatenate(steps).T
    headings = np.cumsum(turns)
    points = np.cumsum(lengths * np.exp(1j * headings))
    return np.column_stack((points.real, points.imag, np.angle(np.exp(1j * headings))))


@pytest.mark.parametrize("radius", [0.0, 0.3, 1.0])
@pytest.mark.parametrize("angle", [QUARTER, -QUARTER, 1.1, -2.1])
def test_a_turn_is_found_at_its_junction_however_tightly_it_is_taken(radius, angle):
    (turn,) = find_turns(path((4, 0), (radius * abs(angle), angle), (3, 0)))
    assert turn.angle == pytest.approx(angle, abs=0.15)
    assert turn.junction == pytest.approx(4 + radius * math.tan(abs(angle) / 2), abs=0.1)


def test_corners_two_metres_apart_stay_apart():
    turns = find_turns(path((2, 0), (0.5, QUARTER), (1.4, 0), (0.5, QUARTER), (1.4, 0), (0.5, -QUARTER), (2, 0)))
    assert [round(turn.angle / QUARTER) for turn in turns] == [1, 1, -1]


@pytest.mark.parametrize(
    "stretches",
    [
        [(3, 0), (0.3, 0.6), (0.4, 0), (0.6, -1.2), (0.4, 0), (0.3, 0.6), (3, 0)],
        [(3, 0), (0, 0), (3, 0)],
        [(3, 0), (0, QUARTER), (0, -QUARTER), (3, 0)],
        [(0, math.pi), (3, 0), (0, QUARTER)],
    ],
    ids=["weave", "pause", "look aside", "turning round at the ends"],
)
def test_this_is_not_a_turn(stretches):
    assert find_turns(path(*stretches)) == []


@pytest.mark.parametrize(("after", "turns"), [(45, 1), (0, 0)], ids=["a slight turn", "a sharp sidestep"])
def test_a_slight_turn_only_counts_if_it_lasts(after, turns):
    yaws = np.radians(np.repeat((0, 45, after), (100, 26, 100)))
    poses = np.column_stack((np.cumsum(0.05 * np.cos(yaws)), np.cumsum(0.05 * np.sin(yaws)), yaws))
    assert len(find_turns(poses, measured=True)) == turns
