"""A route's pictures as the network's features."""

from dataclasses import dataclass, replace

import numpy as np

from snapnav_commander.matcher import Encoder, Floats
from snapnav_common.camera import Camera
from snapnav_common.errors import SnapNavError
from snapnav_common.model import ModelError
from snapnav_common.pictures import camera_of, decode_picture, encode_jpeg, shrink
from snapnav_common.route import LONGEST_SIDE, PREVIEW_SIDE, Route, RouteError


@dataclass(frozen=True)
class EncodedRoute:
    """`features` has a row for each snapshot. `share` is how much of the camera's view the snapshots show.

    The `route` keeps only previews of its pictures, which take little memory and are quick to show.
    """

    route: Route
    features: Floats
    start: Floats | None
    share: float = 1.0
    resume_from: int | None = None


def encode_route(
    encoder: Encoder, route: Route, camera: Camera | None = None, resume_from: int | None = None
) -> EncodedRoute:
    """Run once per goal, and on another thread than `Commander.step` if need be.

    A wider lens looks like a place farther back. So where the robot's `camera` is known and photos name their lens, all
    views are cropped to the narrowest. `resume_from` begins with that snapshot, from anywhere on the leg before it.
    """
    if resume_from is not None and resume_from >= len(route.snapshots):
        raise RouteError(f"cannot resume from snapshot {resume_from}: they run from 0 to {len(route.snapshots) - 1}")
    encoder.check(route)
    pictures = [
        (snapshot.image, f"the picture of {route.title(index)}") for index, snapshot in enumerate(route.snapshots)
    ]
    pictures += [(route.start, "the start picture")] if route.start and resume_from is None else []
    try:
        spans = [1.0] * (len(pictures) + 1)
        if camera:
            spans = [encoder.span(lens or camera) for lens in (*(camera_of(*picture) for picture in pictures), camera)]
        features, previews = [], []
        for picture, span in zip(pictures, spans, strict=False):
            pixels = decode_picture(*picture, LONGEST_SIDE)
            features.append(encoder.encode(pixels, min(spans) / span))
            previews.append(encode_jpeg(shrink(pixels, PREVIEW_SIDE)))
    except ModelError:
        raise
    except SnapNavError as error:
        raise RouteError(str(error)) from None
    count = len(route.snapshots)
    snapshots = (replace(one, image=preview) for one, preview in zip(route.snapshots, previews, strict=False))
    return EncodedRoute(
        Route(route.name, tuple(snapshots), previews[-1] if previews[count:] else None),
        np.stack(features[:count]),
        features[-1] if features[count:] else None,
        min(spans) / spans[-1],
        resume_from,
    )
