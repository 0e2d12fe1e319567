"""What a Kobuki's safety sensors say, as three alarms. It is snapnav_bringup.hazards for a computer with no SnapNav."""

ALARMS = ("bumper", "cliff", "wheel_drop")


class Hazards(object):
    """An alarm is raised while any of its sensors is."""

    def __init__(self):
        # type: () -> None
        self._sides = {alarm: set() for alarm in ALARMS}  # type: dict[str, set[int | None]]

    def raised(self):
        # type: () -> list[str]
        return [alarm for alarm in ALARMS if self._sides[alarm]]

    def change(self, alarm, side, raised):
        # type: (str, int, bool) -> None
        """One sensor's event."""
        (self._sides[alarm].add if raised else self._sides[alarm].discard)(side)

    def replace(self, raised):
        # type: (list[str]) -> None
        """The whole state, which makes up for any event that was missed."""
        self._sides = {alarm: {None} if alarm in raised else set() for alarm in ALARMS}
