"""What the tests of every package share."""

import importlib
import os
import site
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A test must never reach a real robot, however pytest was started.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_IP="127.0.0.1", GZ_IP="127.0.0.1")

if os.environ.get("SNAPNAV_REQUIRE_ROS"):  # on a whole ROS install, a package that is missing is a fault
    pytest.importorskip = importlib.import_module


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """The tests' goals must not push a real robot's out of ~/.snapnav. Downloads and shaders stay where they are."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
        patch.setenv("PYTHONUSERBASE", site.getuserbase())
        patch.setenv("HOME", str(folder := tmp_path_factory.mktemp("home")))
        yield folder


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
