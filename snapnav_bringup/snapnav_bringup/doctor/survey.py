"""What was seen of a live robot."""

from dataclasses import dataclass, field
from typing import Any

from snapnav_common.camera import Camera


@dataclass
class Stream:
    """One input. `kind` is the type that the node takes, and `offered` the type and reliability of each publisher.

    `arrivals` holds the time, the stamp and the size of each message, by this computer's clock, in seconds and bytes.
    """

    topic: str
    kind: str
    offered: list[tuple[str, str]] = field(default_factory=list)
    arrivals: list[tuple[float, float, int]] = field(default_factory=list)
    last: Any = None


@dataclass
class NodeState:
    """`state` is empty if the node is not running."""

    state: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass
class Survey:
    """`topics` gives the types of all published topics; `base_types` those in which `cmd_vel` is subscribed to."""

    nodes: dict[str, NodeState]
    streams: dict[str, Stream]
    topics: dict[str, list[str]]
    cmd_vel: str
    base_types: list[str]
    rivals: list[str]
    seconds: float
    camera: Camera | None = None
    camera_fault: str = ""
    alarm: str = ""
