"""Fixtures for a user's own tests: `pytest -p snapnav_bringup.pytest_plugin`, or name it in `pytest_plugins`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from snapnav_bringup.ros.simulated_robot import SimulatedRobot


@pytest.fixture
def make_robot() -> Iterator[Callable[..., SimulatedRobot]]:
    """Takes SimulatedRobot's arguments."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(SimulatedRobot(*arguments, **options))


@pytest.fixture
def robot(make_robot: Callable[..., SimulatedRobot]) -> SimulatedRobot:
    return make_robot()
