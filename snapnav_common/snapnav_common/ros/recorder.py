"""A node's journal: kept on disk, and published for a bag."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field
from std_msgs.msg import String

from snapnav_common.journal.chronicle import Chronicle
from snapnav_common.journal.entries import DEFAULT_RUNS_DIR, Entry
from snapnav_common.journal.folder import RunsFolder
from snapnav_common.ros.node import ManagedNode
from snapnav_common.route import Route
from snapnav_common.settings import PathText, Settings


class RecorderSettings(Settings):
    runs_dir: PathText = DEFAULT_RUNS_DIR
    """The folder of the last goals' records, for `snapnav report`."""

    runs_megabytes: int = Field(50, ge=0, le=10_000)
    """The most that those take. 0 keeps none."""


class Recorder:
    """The disk is written on a thread of its own, so that a slow or a full one never holds the robot up."""

    def __init__(self, node: ManagedNode[Any]) -> None:
        self._node, self._worker = node, ThreadPoolExecutor(1, "record")
        self._topic = node.create_publisher(String, "~/journal", 100)

    def begin(self, title: str, route: Route | None = None, **options: Any) -> Chronicle:
        """The `options` are Chronicle's."""
        settings: RecorderSettings = self._node.settings
        folder = RunsFolder(Path(settings.runs_dir).expanduser(), settings.runs_megabytes)

        def write(entry: Entry) -> None:
            if self._topic.get_subscription_count():
                self._topic.publish(String(data=entry.model_dump_json()))
            if settings.runs_megabytes:
                self._worker.submit(self._keep, folder, entry)

        date = datetime.now().astimezone().isoformat(" ", "seconds")
        return Chronicle(write, title, route, self._node.keeper.now, date, **options)

    def close(self) -> None:
        self._worker.shutdown()

    def _keep(self, folder: RunsFolder, entry: Entry) -> None:
        try:
            folder.write(entry)
        except OSError as error:
            self._node.get_logger().warning(f"this goal's record cannot be kept: {error}")
