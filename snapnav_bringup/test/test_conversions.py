import math

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from snapnav_common.command import Aim, Command, Sighting
from snapnav_common.errors import SnapNavError
from snapnav_common.images import to_depth
from snapnav_common.ros.conversions import compressed_depth, from_aim, from_route, to_aim, to_route
from snapnav_common.route import Route, Snapshot
from snapnav_msgs import msg


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("aim", [Aim(), Aim(0.0, 1.5), Aim(-2.5, None, Sighting(2.0, -0.5, 0.25, 0.125, 0.5))])
def test_an_aim_crosses_the_wire_whole(aim):
    assert to_aim(sent(msg.Command(**from_aim(aim)))) == aim


@pytest.mark.parametrize("aim", [Aim(math.nan), Aim(1.0, 1e9), Aim(sighting=Sighting(math.nan, 0.0, 0.0, 0.0, 0.0))])
def test_an_aim_that_is_no_sensible_number_is_refused(aim):
    with pytest.raises(SnapNavError, match="not a sensible number"):
        to_aim(msg.Command(**from_aim(aim)))


@pytest.mark.parametrize("angle", [None, 10, 75.5, 360])
def test_a_routes_hints_cross_the_wire_whole(angle):
    route = Route("r", (Snapshot(b"a", Command.LEFT, "door", 1.5, 4.0, angle), Snapshot(b"b", Command.STOP)))
    assert to_route(sent(from_route(route))) == route


def test_compressed_depth_comes_back_to_the_millimetre_and_what_is_too_far_as_unmeasured():
    depth = np.array([[0, 1.2344], [8, 100]], np.float32)
    assert to_depth(compressed_depth(depth)) == pytest.approx(np.array([[0, 1.234], [8, 0]]))
