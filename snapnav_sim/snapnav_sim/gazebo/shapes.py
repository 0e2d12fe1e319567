"""Pieces of SDF that the robots share."""


def upright(radius: float, bottom: float, top: float, x: float = 0, y: float = 0) -> str:
    return (
        f"<pose>{x} {y} {(bottom + top) / 2} 0 0 0</pose>"
        f"<geometry><cylinder><radius>{radius}</radius><length>{top - bottom}</length></cylinder></geometry>"
    )


def inertial(mass: float, radius: float, length: float, pose: str = "0 0 0 0 0 0") -> str:
    """Of an even cylinder."""
    across, about = mass * (3 * radius**2 + length**2) / 12, mass * radius**2 / 2
    return (
        f"<inertial><pose>{pose}</pose><mass>{mass}</mass>"
        f"<inertia><ixx>{across}</ixx><iyy>{across}</iyy><izz>{about}</izz></inertia></inertial>"
    )
