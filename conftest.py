"""What the tests of every package share."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A test must never reach a real robot, however pytest was started.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_IP="127.0.0.1", GZ_IP="127.0.0.1")


@pytest.fixture(scope="session")
def gazebo() -> None:
    if not os.environ.get("SNAPNAV_GAZEBO"):
        pytest.skip("Gazebo is not installed: SNAPNAV_GAZEBO is not set")


@pytest.fixture(scope="session")
def data() -> Path:
    """Real footage, depth and bags, which are not in the repository."""
    if not (folder := os.environ.get("SNAPNAV_TEST_DATA")):
        pytest.skip("SNAPNAV_TEST_DATA is not set")
    return Path(folder)
