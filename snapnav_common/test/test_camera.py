import math

import numpy as np
import pytest

from snapnav_common.camera import Camera, resample_depth
from snapnav_common.errors import SnapNavError
from snapnav_common.motion import Pose

VIEW = Camera.from_fov(64, 64)


def slanted_wall(camera):
    right, down = camera.slopes()
    return (2 / (1 + 0.5 * right + 0.3 * down[:, None])).astype(np.float32)


@pytest.mark.parametrize("camera", [Camera.from_fov(848, 480, (87, 58)), Camera(640, 480, 525, 530, 300, 255), VIEW])
def test_any_camera_is_resampled_to_the_same_view(camera):
    np.testing.assert_allclose(resample_depth(slanted_wall(camera), camera, VIEW), slanted_wall(VIEW), atol=0.01)


def test_a_picture_smaller_than_its_calibration_is_still_placed_right():
    camera = Camera.from_fov(1280, 720, (69, 45))
    np.testing.assert_allclose(
        resample_depth(slanted_wall(camera.resized(320, 180)), camera, VIEW), slanted_wall(VIEW), atol=0.02
    )


def test_what_a_narrow_camera_does_not_see_is_invalid():
    narrow = Camera.from_fov(100, 100, (30, 50))
    seen = resample_depth(np.ones((100, 100), np.float32), narrow, VIEW)[32]
    assert (seen > 0).tolist() == (np.abs(VIEW.slopes()[0]) < math.tan(math.radians(15))).tolist()


@pytest.mark.parametrize("focal", [0.0, math.nan])
def test_an_uncalibrated_camera_is_refused(focal):
    with pytest.raises(SnapNavError, match="not calibrated"):
        Camera(640, 480, focal, focal, 0, 0)


def test_poses_compose_and_come_apart():
    origin, change = Pose(1, 2, math.pi / 2), Pose(3, 1, 0.5)
    assert origin.then(change) == pytest.approx((0, 5, math.pi / 2 + 0.5))
    assert origin.then(change).relative_to(origin) == pytest.approx(change)
