"""The lifecycle node that publishes estimated depth in a depth camera's place."""

import math
import time
import zlib
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from snapnav_common.camera import Camera
from snapnav_common.errors import SnapNavError
from snapnav_common.freshness import FrameInput
from snapnav_common.images import to_colour
from snapnav_common.motion import CONTROL_PERIOD
from snapnav_common.ros.conversions import compressed_depth, from_camera, from_pixels, seconds, to_camera
from snapnav_common.ros.node import ManagedNode, NodeSettings
from snapnav_common.ros.spin import spin
from snapnav_common.settings import PathText
from snapnav_controller.estimator import Estimator, EstimatorSettings, load_model

_SHORTEST_INTERVAL = 0.45 * CONTROL_PERIOD
_SLOWEST_S = 0.25
"""The controller would take a longer delay for a clock's offset, and put obstacles where they are not."""


class DepthNodeSettings(EstimatorSettings, NodeSettings):
    model: PathText = ""
    """An ONNX file, OWNER/NAME or OWNER/NAME:FILE on the model hub, or `rendered`. There is no default."""


class DepthNode(ManagedNode[DepthNodeSettings]):
    """When anything is amiss it publishes nothing, and so the controller stops."""

    def __init__(self, **options: Any) -> None:
        super().__init__("depth", DepthNodeSettings, **options)
        self._estimator: Estimator | None = None
        topic = self.resolve_topic_name("camera/depth/image_raw")
        self._raw = self.create_publisher(Image, topic, 1)
        self._compressed = self.create_publisher(CompressedImage, f"{topic}/compressedDepth", 1)
        self._infos = self.create_publisher(CameraInfo, "camera/depth/camera_info", 1)

    def configure(self) -> None:
        settings = self.settings
        if not settings.model:
            raise SnapNavError("set `model` to a metric depth model: there is no default, as none suits every robot")
        model = load_model(settings.model, settings.device, settings.threads)
        self._estimator = Estimator(model, settings)
        self.get_logger().info(f"running {model.path} on {model.device.value}")
        if model.contract.rendered:
            self.get_logger().warning("this model has seen only renderings: do not drive a real robot on it")
        self._camera: Camera | None = None
        self._no_camera = f"nothing has come on {self.listen(CameraInfo, 'camera/color/camera_info', self._on_info)}"
        topic = self.listen_to_camera("camera/color/image_raw", "compressed", self._on_colour)
        self._colour, self._estimated_at, self._fault = FrameInput(topic, self.keeper), -math.inf, ""
        self.inputs = [self._colour]

    def release(self) -> None:
        self._estimator = None

    def watch(self) -> None:
        self.say(self._colour.problem() or self._no_camera or self._fault)

    def halt(self, reason: str) -> None:
        pass

    def _on_info(self, message: CameraInfo) -> None:
        assert self._estimator is not None
        try:
            self._estimator.check(camera := to_camera(message))
            self._camera, self._no_camera = camera, ""
        except SnapNavError as error:
            self._camera, self._no_camera = None, str(error)

    def _on_colour(self, message: Any) -> None:
        fresh = self.active and self._colour.accept_frame(
            seconds(message), zlib.crc32(message.data), self.odometry.pose
        )
        if (
            not (fresh and self._estimator and self._camera)
            or self.keeper.now - self._estimated_at < _SHORTEST_INTERVAL
        ):
            return
        self._estimated_at, began = self.keeper.now, time.monotonic()
        try:
            depth, self._fault = self._estimator.estimate(to_colour(message)), ""
        except SnapNavError as error:
            self._fault = f"no depth can be estimated: {error}"
            return
        if time.monotonic() - began > _SLOWEST_S:
            self._fault = f"an estimate takes over {_SLOWEST_S} s: lower input_height, or give it more threads or a GPU"
            return
        raw, info = self.settings.image_transport == "raw", from_camera(self._camera.resized(*depth.shape[::-1]))
        image = from_pixels(depth, "32FC1") if raw else compressed_depth(depth)
        info.header = image.header = message.header  # the controller pairs it with the odometry of that moment
        self._infos.publish(info)
        (self._raw if raw else self._compressed).publish(image)


def main() -> None:
    spin(lambda: [DepthNode()])
