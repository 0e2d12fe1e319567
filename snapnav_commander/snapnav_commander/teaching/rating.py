"""Rating a route's snapshots before a robot has to find them."""

from typing import NamedTuple

import numpy as np

from snapnav_commander.encoded_route import encode_route
from snapnav_commander.matcher import Matcher
from snapnav_commander.teaching.quality import BLANK, BLURRED, detail, sharpness
from snapnav_common.pictures import decode_picture
from snapnav_common.route import Route

_ALIKE = 0.7


class Rating(NamedTuple):
    """`looks_like` is another snapshot that the commander would take this one for."""

    detail: float
    sharpness: float
    looks_like: int | None

    @property
    def warnings(self) -> list[str]:
        flaws = ["blank"] if self.detail < BLANK else ["blurred"] if self.sharpness < BLURRED else []
        return flaws if self.looks_like is None else [*flaws, f"looks like snapshot {self.looks_like}"]


def rate(route: Route, matcher: Matcher) -> list[Rating]:
    features = encode_route(matcher, route).features
    flat = features.reshape(len(features), -1)
    # Only each picture's nearest few are put to the network, so that the work grows with the route and not its square.
    nearest = np.argsort(np.diag(np.full(len(flat), np.inf)) - flat @ flat.T, axis=1)
    ratings = []
    for index, snapshot in enumerate(route.snapshots):
        picture, rivals = decode_picture(snapshot.image, route.title(index)), np.resize(nearest[index], matcher.slots)
        match = matcher.compare(picture, features[rivals], matcher.blank_state()).match * (rivals != index)
        ratings.append(
            Rating(detail(picture), sharpness(picture), int(rivals[match.argmax()]) if match.max() > _ALIKE else None)
        )
    return ratings
