"""The robot profiles' topics. Their parameters are in config/robots/."""

from collections.abc import Mapping
from dataclasses import dataclass, field

COLOUR, COLOUR_INFO = "camera/color/image_raw", "camera/color/camera_info"
DEPTH, DEPTH_INFO = "camera/depth/image_raw", "camera/depth/camera_info"


@dataclass(frozen=True)
class Robot:
    """`topics` maps SnapNav's names to the robot's. `adapter` is the executable that reads its safety sensors."""

    topics: Mapping[str, str] = field(default_factory=dict)
    adapter: str = ""

    def remappings(self, chosen: Mapping[str, str]) -> list[tuple[str, str]]:
        """With the user's `chosen` topics, where not empty. As in image_transport, camera_info is beside its image."""
        topics = {**self.topics, **{name: topic for name, topic in chosen.items() if topic}}
        for image, info in ((COLOUR, COLOUR_INFO), (DEPTH, DEPTH_INFO)):
            if image in topics:
                folder, slash, _ = topics[image].rpartition("/")
                topics.setdefault(info, f"{folder}{slash}camera_info")
        return list(topics.items())


ROBOTS = {
    "generic": Robot(),
    # The bridge gives a topic the same name on both sides, so these are those of ros1/snapnav_turtlebot2/bridge.yaml.
    "turtlebot2": Robot(
        {
            "cmd_vel": "cmd_vel_mux/input/navi",
            "cmd_vel_teleop": "cmd_vel_mux/input/teleop",
            COLOUR: "snapnav/color/image_raw",
            DEPTH: "snapnav/depth/image_raw",
            "bumper": "snapnav/bumper",
            "cliff": "snapnav/cliff",
            "wheel_drop": "snapnav/wheel_drop",
        }
    ),
    "kobuki": Robot({"cmd_vel": "commands/velocity"}, adapter="kobuki_hazards"),
    "turtlebot4": Robot({COLOUR: "oakd/rgb/preview/image_raw", DEPTH: "oakd/stereo/image_raw"}, "create3_hazards"),
}
