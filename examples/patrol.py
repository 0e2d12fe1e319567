"""Drive several routes in turn, each from where the last one ends: `python patrol.py there back --rounds 3`."""

import argparse
import sys
from pathlib import Path

from snapnav_bringup.ros.client import Client
from snapnav_common.errors import SnapNavError
from snapnav_common.route_file import load_route


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="+", type=Path, help="their folders")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--namespace", default="")
    arguments = parser.parse_args()

    routes = [load_route(folder) for folder in arguments.routes]  # a bad one is found before the robot moves
    with Client(arguments.namespace) as robot:
        for route in routes * arguments.rounds:
            ending = robot.follow(route)
            if not ending.arrived:  # the next route does not begin here
                sys.exit(f"{route.name}: {ending.message}")
            print(f"{route.name}: arrived", flush=True)


if __name__ == "__main__":
    try:
        main()
    except SnapNavError as error:
        sys.exit(str(error))
