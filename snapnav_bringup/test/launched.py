"""`ros2 launch` as a process, and a view of the graph that it makes."""

import contextlib
import os
import signal
import subprocess

import pytest
from lifecycle_msgs.srv import GetState
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from rig import until


def need_launch():
    for package in ("launch", "launch_ros", "ros2launch", "ros2cli"):
        pytest.importorskip(package)


class Launched:
    """Runs in the sandbox's domain. Node names are given in full, or relative to the sandbox's namespace."""

    def __init__(self, sandbox, folder, *arguments, **variables):
        self.client, self._log = sandbox.client(), folder / "launch.log"
        environment = {**os.environ, "ROS_DOMAIN_ID": str(sandbox.domain_id), "ROS_LOG_DIR": str(folder), **variables}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                ["ros2", "launch", "--noninteractive", *map(str, arguments)],
                env=environment,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def close(self):
        self.client.close()
        self.process.send_signal(signal.SIGINT)  # killed nodes leave Fast DDS's shared memory behind
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def refusal(self):
        """What a launch that must not start anything said."""
        assert self.process.wait(30) != 0
        assert "process started" not in self.output
        return self.output

    def state(self, node):
        return self._call(GetState, f"{node}/get_state").current_state.label

    def wait_until_active(self, *nodes):
        until(lambda: all(self.state(node) == "active" for node in nodes or ("commander", "controller")))

    def parameters(self, node, *names):
        return list(
            map(parameter_value_to_python, self._call(GetParameters, f"{node}/get_parameters", names=names).values)
        )

    def hears(self, node, topic):
        """The type with which a node subscribes to a topic, once it does."""
        return self._type(self.client.node.get_subscriptions_info_by_topic, node, topic)

    def says(self, node, topic):
        return self._type(self.client.node.get_publishers_info_by_topic, node, topic)

    def _type(self, ask, node, topic):
        topic = self.client.node.resolve_topic_name(topic)
        return until(lambda: next((info.topic_type for info in ask(topic) if info.node_name == node), None))

    def _call(self, kind, name, **request):
        self.client.timeout = 30.0
        return self.client.call(kind, name, **request)
