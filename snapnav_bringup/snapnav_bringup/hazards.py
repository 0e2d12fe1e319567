"""What a base's safety sensors say, as the controller's three alarms."""

from collections.abc import Iterable

ALARMS = ("bumper", "cliff", "wheel_drop")

_CREATE3_ALARMS = {1: "bumper", 2: "cliff", 3: "bumper", 4: "wheel_drop"}
"""irobot_create_msgs/HazardDetection's BUMP, CLIFF, STALL and WHEEL_DROP. Stalled wheels push against something.
BACKUP_LIMIT and OBJECT_PROXIMITY come up in ordinary driving."""


class Hazards:
    """An alarm is raised while any of its sensors is."""

    def __init__(self) -> None:
        self._sides: dict[str, set[int | None]] = {alarm: set() for alarm in ALARMS}

    def raised(self) -> list[str]:
        return [alarm for alarm in ALARMS if self._sides[alarm]]

    def change(self, alarm: str, side: int, raised: bool) -> None:
        """One sensor's event."""
        (self._sides[alarm].add if raised else self._sides[alarm].discard)(side)

    def replace(self, raised: Iterable[str]) -> None:
        """The whole state, which makes up for any event that was missed."""
        raised = set(raised)
        self._sides = {alarm: {None} if alarm in raised else set() for alarm in ALARMS}


def create3_alarms(detection_types: Iterable[int]) -> set[str]:
    return {_CREATE3_ALARMS[kind] for kind in detection_types if kind in _CREATE3_ALARMS}
