#!/usr/bin/env python
"""The camera's colour and depth, throttled, shrunk and compressed for the bridge. Stamps are kept."""

import copy
import time

import rospy
from cv_bridge import CvBridge
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from light_frames import COLOUR_FORMAT, DEPTH_FORMAT, Throttle, pack_colour, pack_depth

STREAMS = {
    "color": ("compressed", COLOUR_FORMAT, "bgr8", pack_colour),
    "depth": ("compressedDepth", DEPTH_FORMAT, "passthrough", pack_depth),
}
"""Each stream's transport and format, the encoding to unpack it to, and what packs it."""

BUFFER_BYTES = 1 << 24
"""rospy drops old frames only if its buffer holds several, and otherwise falls ever further behind."""


class CameraRelay(object):
    def __init__(self, name, topic, rate):
        # type: (str, str, float) -> None
        transport, self._format, self._encoding, self._pack = STREAMS[name]
        self._throttle, self._bridge = Throttle(rate), CvBridge()
        self._info = None  # type: CameraInfo | None
        folder = "snapnav/" + name
        self._frames = rospy.Publisher(
            folder + "/image_raw/" + transport, CompressedImage, queue_size=1, tcp_nodelay=True
        )
        self._infos = rospy.Publisher(folder + "/camera_info", CameraInfo, queue_size=1)
        info_topic = rospy.names.namespace(rospy.resolve_name(topic)) + "camera_info"
        rospy.Subscriber(info_topic, CameraInfo, self._on_info, queue_size=1)
        rospy.Subscriber(topic, Image, self._on_image, queue_size=1, buff_size=BUFFER_BYTES)

    def _on_info(self, info):
        # type: (CameraInfo) -> None
        self._info = info

    def _on_image(self, image):
        # type: (Image) -> None
        if not self._throttle.admits(time.time()):
            return
        data, binning = self._pack(self._bridge.imgmsg_to_cv2(image, self._encoding))
        self._frames.publish(CompressedImage(header=image.header, format=self._format, data=data))
        if self._info is not None:
            info = copy.copy(self._info)
            info.header = image.header
            info.binning_x, info.binning_y = max(info.binning_x, 1) * binning, max(info.binning_y, 1) * binning
            self._infos.publish(info)


def main():
    # type: () -> None
    rospy.init_node("snapnav_camera_relay")
    for name in STREAMS:
        CameraRelay(name, rospy.get_param("~" + name + "_topic"), rospy.get_param("~rate"))
    rospy.spin()


if __name__ == "__main__":
    main()
