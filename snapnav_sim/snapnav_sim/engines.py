"""The simulators, by name."""

from snapnav_common.errors import SnapNavError
from snapnav_sim.gazebo.simulator import GazeboSimulator
from snapnav_sim.simulator import Simulator

_ENGINES = {"fast": Simulator, "gazebo": GazeboSimulator}


def engine_named(name: str) -> type[Simulator]:
    if name not in _ENGINES:
        raise SnapNavError(f"there is no engine {name!r}; choose from {', '.join(_ENGINES)}")
    return _ENGINES[name]
