"""Finding Gazebo, and keeping one server process: it answers in time or is reported, and never outlives its owner."""

import json
import multiprocessing
import os
import re
import secrets
import shlex
import subprocess
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snapnav_common.errors import SnapNavError

PATIENCE = 60.0
"""Seconds. The first picture on a machine takes a while, as its shaders are compiled."""


class GazeboError(SnapNavError):
    """Gazebo is missing, has died or hangs."""


def find_gazebo() -> Path:
    """The conda environment that holds it."""
    named = os.environ.get("SNAPNAV_GAZEBO", "")
    prefix = Path(named).expanduser().absolute()
    if not named or not any(prefix.glob("lib/python3*/site-packages/gz/math*")):
        packages = shlex.join(Path(__file__).with_name("packages.txt").read_text().split())
        raise GazeboError(
            f"this needs Gazebo with its Python bindings (3.3 GB){f', which {prefix} does not hold' if named else ''}. "
            "./run installs it if micromamba, mamba or conda is on the PATH. Or do it yourself:\n"
            f"  conda create -p ~/gazebo --override-channels -c conda-forge {packages}\n"
            "  export SNAPNAV_GAZEBO=~/gazebo"
        )
    return prefix


class GazeboProcess:
    """`export` writes the world into a folder, which lasts as long as the process, and returns its file."""

    def __init__(self, export: Callable[[Path], Path], robot: str = "turtlebot2") -> None:
        prefix, folder = find_gazebo(), tempfile.TemporaryDirectory(prefix="snapnav-gazebo-")
        world, self._log = export(Path(folder.name)), Path(folder.name, "log")
        self._connection, theirs = multiprocessing.Pipe()
        with theirs, self._log.open("wb") as log:
            self._process = subprocess.Popen(
                (
                    prefix / "bin/python",
                    "-I",
                    Path(__file__).with_name("server.py"),
                    robot,
                    world,
                    str(theirs.fileno()),
                ),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=_variables(prefix),
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is its owner's to handle
            )
        self.close = weakref.finalize(self, _end, self._process, folder)

    def ask(self, **request: Any) -> None:
        try:
            self._connection.send_bytes(json.dumps(request).encode())
        except OSError:
            raise self._death() from None

    def answer(self) -> tuple[dict[str, Any], list[bytes]]:
        """The robot's state, and what each of its sensors shows."""
        state = json.loads(self._receive())
        return state, [self._receive() for _ in range(state["sensors"])]

    def _receive(self) -> bytes:
        try:
            if self._connection.poll(PATIENCE):
                return self._connection.recv_bytes()
        except (EOFError, OSError):
            raise self._death() from None
        raise self._failure(f"did not answer for {PATIENCE:g} s, and was ended")

    def _death(self) -> GazeboError:
        status = self._process.wait()
        return self._failure(f"was ended by signal {-status}" if status < 0 else f"ended with status {status}")

    def _failure(self, what: str) -> GazeboError:
        log = self._log.read_text(errors="replace") if self.close.alive else ""
        self.close()
        last_words = re.sub(r"\x1b\[[\d;]*m", "", log).strip().splitlines()[-8:]
        return GazeboError("\n".join((f"Gazebo {what}", *last_words)))


def _end(process: "subprocess.Popen[bytes]", folder: "tempfile.TemporaryDirectory[str]") -> None:
    with process:
        process.kill()
    folder.cleanup()


def _variables(prefix: Path) -> dict[str, str]:
    """No display, which makes Gazebo render headless; loopback; and no library of ROS's or of another Gazebo's."""
    kept = {name: value for name, value in os.environ.items() if name in ("HOME", "PATH", "TMPDIR")}
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snapnav")
    cache.mkdir(parents=True, exist_ok=True)
    return kept | {
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"snapnav_{secrets.token_hex(8)}",
        # Another release of Mesa, such as the desktop's, would resize a shared cache's index and so crash this one.
        "MESA_SHADER_CACHE_DIR": str(cache),
        "OGRE2_RESOURCE_PATH": f"{prefix}/lib/OGRE-Next",
    }
