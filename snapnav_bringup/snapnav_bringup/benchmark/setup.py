"""What an episode is run with."""

from dataclasses import dataclass
from pathlib import Path

from snapnav_bringup.benchmark.baselines import BASELINES
from snapnav_common.camera import Camera, pitch_for_floor
from snapnav_common.motion import CAMERA_HEIGHT, MAX_SPEED
from snapnav_controller.controller import ControllerSettings
from snapnav_sim.engines import engine_named
from snapnav_sim.simulator import KINECT, Mount, Simulator
from snapnav_sim.textures import Textures

_FLOOR_FROM = 0.8


@dataclass(frozen=True)
class Setup:
    """`commander` and `controller` are each a name or an ONNX file. `foreign` swaps in another world's pictures.

    `fov` (horizontal degrees) and `camera_height` give another camera than the Kinect. With `round_trips` the robot
    drives there and back so many times. With a `pace`, in simulated seconds per real one at most, it is driven through
    the ROS nodes in any `engine`. Without `angles`, a route says as little of its turns as one made from photos.
    With a `depth` model, the controller sees its estimate in the depth camera's place.
    """

    suite: str = "paper"
    commander: str = "default"
    controller: str = "default"
    foreign: bool = False
    textures: Path | None = None
    map: Path | None = None
    fov: float | None = None
    camera_height: float = CAMERA_HEIGHT
    speed: float = MAX_SPEED
    round_trips: int = 0
    engine: str = "fast"
    pace: float | None = None
    angles: bool = True
    depth: str = ""

    @property
    def through_ros(self) -> bool:
        """The oracle and the baselines are not nodes."""
        has_nodes = self.commander != "oracle" and self.controller not in BASELINES
        return has_nodes and (self.engine == "gazebo" or self.pace is not None)

    def simulator(self) -> Simulator:
        return engine_named(self.engine)(
            1, self.camera, Textures(self.textures), mount=self.mount, top_speed=self.speed
        )

    def settings(self) -> ControllerSettings:
        return ControllerSettings(camera_height=self.mount.height, camera_pitch=self.mount.pitch, max_speed=self.speed)

    @property
    def camera(self) -> Camera:
        return Camera.with_square_pixels(KINECT.width, KINECT.height, self.fov) if self.fov else KINECT

    @property
    def mount(self) -> Mount:
        """The Turtlebot2's is level. Any other is pitched so that the floor shows from _FLOOR_FROM."""
        if self.fov is None and self.camera_height == CAMERA_HEIGHT:
            return Mount()
        return Mount(self.camera_height, pitch_for_floor(self.camera, self.camera_height, _FLOOR_FROM))
