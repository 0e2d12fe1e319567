"""Send photos as a goal with plain rclpy: `python send_guidance.py door.jpg left desk.jpg stop [--ros-args ...]`.

Take each 1 m before its junction, and the last where the robot is to stop.
"""

import sys
from pathlib import Path

import rclpy
from rclpy.action import ActionClient
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CompressedImage

from snapnav_msgs.action import FollowGuidance
from snapnav_msgs.msg import Command, Guidance, Snapshot

COMMANDS = {"left": Command.LEFT, "right": Command.RIGHT, "stop": Command.STOP}


def main() -> None:
    words = remove_ros_args()[1:]
    if not words or len(words) % 2 or not set(words[1::2]) <= set(COMMANDS):
        sys.exit(__doc__)
    snapshots = [
        Snapshot(image=CompressedImage(data=Path(photo).read_bytes()), command=COMMANDS[word], label=Path(photo).stem)
        for photo, word in zip(words[::2], words[1::2], strict=True)
    ]

    # rclpy's own handler would shut ROS down on Ctrl-C, and the goal could no longer be cancelled.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("send_guidance")
    action = ActionClient(node, FollowGuidance, "follow_guidance")
    if not action.wait_for_server(10.0):
        sys.exit("nothing serves follow_guidance: is `snapnav up` running?")
    sent = action.send_goal_async(FollowGuidance.Goal(guidance=Guidance(name="photos", snapshots=snapshots)))
    rclpy.spin_until_future_complete(node, sent)
    ending = sent.result().get_result_async()
    try:
        rclpy.spin_until_future_complete(node, ending)
    except KeyboardInterrupt:
        rclpy.spin_until_future_complete(node, sent.result().cancel_goal_async(), timeout_sec=3.0)
        sys.exit("canceled")
    if (result := ending.result().result).error_code != FollowGuidance.Result.NONE:
        sys.exit(result.error_msg)
    print(f"arrived after {result.snapshots_reached} snapshots")


if __name__ == "__main__":
    main()
