"""The body of ./run: bring the virtual environment and the colcon build up to date, then become the command.

Each step leaves a stamp, written last, so that a finished step is skipped and an interrupted one is repeated.
This runs before anything is installed, and so uses the standard library alone.
"""

import fcntl
import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
PYTHON = Path(sys.executable).resolve()
PYTHON_INCLUDE = sysconfig.get_path("include", "posix_prefix")
SITE_PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
PACKAGES = sorted(manifest.parent for manifest in ROOT.glob("snapnav_*/package.xml"))

# Processes that `bench` spawns import this script, and must not run the command again.
SCRIPT = """#!/usr/bin/env python
from snapnav_bringup.cli import main

if __name__ == "__main__":
    main()
"""


def say(message: str) -> None:
    print(f"run: {message}", file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(message)
    sys.exit(1)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def wants_gpu() -> bool:
    if choice := os.environ.get("SNAPNAV_GPU"):
        return choice != "0"
    # The second is the driver as WSL shows it. onnxruntime-gpu has no wheel for Jetson boards.
    drivers = (Path("/proc/driver/nvidia/version"), Path("/usr/lib/wsl/lib/libcuda.so.1"))
    return platform.machine() == "x86_64" and any(driver.exists() for driver in drivers)


def build_inputs(package: Path) -> str:
    """Digest what a package's build depends on. Launch and parameter files are symlinked, so only names count."""
    copied = ("package.xml", "setup.*", "CMakeLists.txt", "msg/*.msg", "srv/*.srv", "action/*.action")
    linked = ("launch/*.launch.py", "config/**/*.*", f"{package.name}/__init__.py")
    return digest(
        (ROOT / "colcon.meta").read_bytes(),
        [(path, path.read_bytes()) for pattern in copied for path in sorted(package.glob(pattern))],
        [sorted(package.glob(pattern)) for pattern in linked],
    )


class Environment:
    """A virtual environment with the colcon workspace inside it, clear of a user's own build/ and install/."""

    def __init__(self, kind: str, path: Path) -> None:
        self.wheels = kind == "wheels"
        self.lock = ROOT / "locks" / f"{kind}.txt"
        self.path = path
        self.site_packages = path / SITE_PACKAGES
        self.workspace = path / "workspace"
        self.gazebo = path / "gazebo"

    def prepare(self, extras: list[str], *, gazebo: bool) -> None:
        with (ROOT / ".run.lock").open("a") as mutex:
            try:
                fcntl.flock(mutex, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say("waiting for another ./run to finish setting up")
                fcntl.flock(mutex, fcntl.LOCK_EX)
            self.create()
            self.install(extras)
            self.build()
            if gazebo:
                self.install_gazebo()

    def create(self) -> None:
        # A virtual environment holds absolute paths, so a moved checkout needs a new one.
        stamp = {"venv": digest(self.path, SITE_PACKAGES)}
        if not self.stale(stamp) and (self.path / "bin/python").exists():
            return
        self.check_machine()
        with self.step(f"creating {self.path.name} with Python {platform.python_version()}", stamp):
            shutil.rmtree(self.path, ignore_errors=True)
            options = [] if self.wheels else ["--system-site-packages"]
            self.call(PYTHON, "-m", "venv", *options, self.path)
            (self.path / "COLCON_IGNORE").touch()
            # colcon warns about a ROS prefix that has no set-up scripts.
            for shell in ("sh", "bash"):
                (self.path / f"local_setup.{shell}").touch()
            # Unlike setuptools' script for a package under development, this does not scan every distribution first.
            script = self.path / "bin/snapnav"
            script.write_text(SCRIPT)
            script.chmod(0o755)

    def check_machine(self) -> None:
        if self.wheels and (sys.platform, platform.machine()) != ("linux", "x86_64"):
            fail(
                f"the ROS 2 wheels exist for x86-64 Linux only, and this is {platform.machine()} {sys.platform}. "
                "Install ROS 2 Jazzy, source its setup.bash, and run this again."
            )
        # These separate the entries of search paths and of CMake's lists.
        if character := re.search("[:;]", str(ROOT)):
            fail(f"ROS 2 cannot build under a path that contains {character[0]!r}. Move the checkout from {ROOT}.")
        if not (os.environ.get("CXX") or any(map(shutil.which, ("c++", "g++", "clang++")))):
            fail("building the ROS messages needs a C++ compiler. On Debian or Ubuntu: sudo apt install g++")
        if not Path(PYTHON_INCLUDE, "Python.h").exists():
            fail(
                "building the ROS messages needs Python's headers. "
                "On Debian or Ubuntu: sudo apt install python3-dev python3-venv"
            )

    def install(self, extras: list[str]) -> None:
        pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
        optional, groups = pyproject["project"]["optional-dependencies"], pyproject["dependency-groups"]
        base = pyproject["project"]["dependencies"] + optional["sim"] + groups["build"]
        base += groups["ros" if self.wheels else "sourced"]
        # The two ONNX Runtime distributions write the same files, so only one may be installed.
        unwanted = "onnxruntime-gpu"
        if wants_gpu():
            unwanted = "onnxruntime"
            base = [requirement for requirement in base if requirement != unwanted] + optional["gpu"]
        sets = {"base": base} | {extra: optional[extra] for extra in extras}
        pins = self.lock.read_text()
        stamps = self.stale({name: digest(pins, requirements) for name, requirements in sets.items()})
        if not stamps:
            return
        with self.step(f"installing the {', '.join(stamps)} packages from {self.lock.relative_to(ROOT)}", stamps):
            # pip would take a distribution that it was interrupted in unpacking for an installed one.
            for metadata in self.site_packages.glob("*.dist-info"):
                if not (metadata / "INSTALLER").exists():
                    shutil.rmtree(metadata)
            pip = (self.path / "bin/python", "-m", "pip", "--disable-pip-version-check")
            if any(self.site_packages.glob(f"{unwanted.replace('-', '_')}-*.dist-info")):
                self.call(*pip, "uninstall", "--yes", unwanted)
            wanted = [requirement for name in stamps for requirement in sets[name]]
            # Most modules are never imported, so compiling on first use is quicker.
            self.call(*pip, "install", "--quiet", "--no-compile", "--constraint", self.lock, *wanted)
            if self.wheels:
                self.repair_cmake_exports()

    def install_gazebo(self) -> None:
        """Without a conda, the command that needs Gazebo says what to install, and its tests skip."""
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        packages = (ROOT / "snapnav_sim/snapnav_sim/gazebo/packages.txt").read_text().split()
        stamps = self.stale({"gazebo": digest(packages)})
        if not conda or not stamps or os.environ.get("SNAPNAV_GAZEBO", str(self.gazebo)) != str(self.gazebo):
            return
        with self.step("installing Gazebo from conda-forge (3.3 GB)", stamps):
            shutil.rmtree(self.gazebo, ignore_errors=True)
            channel = ("--override-channels", "--channel", "conda-forge")
            self.call(conda, "create", "--yes", "--quiet", "--prefix", self.gazebo, *channel, *packages)

    def repair_cmake_exports(self) -> None:
        """The ROS wheels name their builder's include folders, and CMake refuses folders that do not exist."""
        numpy_include = str(self.site_packages / "numpy/_core/include")
        for export in self.path.glob("share/*/cmake/*Export.cmake"):
            text = export.read_text()
            repaired = re.sub(
                r'/opt/python/[^;"]*',
                lambda folder: numpy_include if "numpy" in folder[0] else PYTHON_INCLUDE,
                text,
            )
            if repaired != text:
                export.write_text(repaired)

    def build(self) -> None:
        # The messages are compiled against these.
        pins = [pin for pin in self.lock.read_text().splitlines() if pin.startswith(("ros-", "numpy"))]
        if not self.wheels:
            pins.append(os.environ.get("ROS_DISTRO", ""))
        stamps = self.stale({package.name: digest(pins, build_inputs(package)) for package in PACKAGES})
        if not stamps:
            return
        with self.step(f"building {', '.join(stamps)}", stamps):
            # An incremental build keeps removed messages, and trips over links to removed files.
            for name in stamps:
                shutil.rmtree(self.workspace / "build" / name, ignore_errors=True)
                shutil.rmtree(self.workspace / "install" / name, ignore_errors=True)
            self.call(
                *self.colcon("build"),
                *("--symlink-install", "--packages-select", *stamps),
                *("--cmake-args", "-GNinja", f"-DPython3_EXECUTABLE={self.path}/bin/python"),
            )
            if " " in str(ROOT):
                # A #! line cannot name an interpreter whose path has a space.
                for script in self.workspace.glob("install/*/lib/snapnav_*/*"):
                    script.write_text(re.sub("^#!.*", "#!/usr/bin/env python", script.read_text()))

    def colcon(self, verb: str) -> list[str]:
        return [
            *(f"{self.path}/bin/python", "-m", "colcon", "--log-base", f"{self.workspace}/log", verb),
            *("--build-base", f"{self.workspace}/build", "--install-base", f"{self.workspace}/install"),
            *("--paths", *map(str, PACKAGES), "--base-paths"),
        ]

    def variables(self, *, overlay: bool) -> dict[str, str]:
        """Give what sourcing the ROS prefix, and with `overlay` the workspace, would set, without a shell's delay."""
        variables = dict(os.environ)
        if variables.pop("PYTHONDONTWRITEBYTECODE", ""):  # the source stays clean, and no start compiles torch again
            variables["PYTHONPYCACHEPREFIX"] = str(self.path / "bytecode")
        names = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH")
        paths: dict[str, list[Path]] = {name: [] for name in names}
        paths["PATH"].append(self.path / "bin")
        prefixes = [self.workspace / "install" / package.name for package in PACKAGES] if overlay else []
        if overlay:
            for package, prefix in zip(PACKAGES, prefixes, strict=True):
                if (package / "setup.py").exists():
                    # The build folder holds the metadata that the nodes' executables look their entry points up in.
                    paths["PYTHONPATH"] += [package, self.workspace / "build" / package.name]
                else:
                    paths["PYTHONPATH"].append(prefix / SITE_PACKAGES)
                    paths["LD_LIBRARY_PATH"].append(prefix / "lib")
        if self.wheels:
            prefixes.append(self.path)
            paths["LD_LIBRARY_PATH"] += [self.path / "lib", *sorted(self.site_packages.glob("ros_*.libs"))]
            # With the library path already set, the wheels need not restart every Python to set it.
            variables |= {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
            variables |= {"ROS_DISTRO": "jazzy", "ROS_VERSION": "2", "ROS_PYTHON_VERSION": "3"}
        paths["AMENT_PREFIX_PATH"] = paths["CMAKE_PREFIX_PATH"] = prefixes

        # An enclosing ./run, perhaps of another checkout, must not show through.
        outer = variables.get("SNAPNAV_ROOT", ROOT)
        enclosing = (f"{outer}/.venv", f"{outer}/snapnav_")
        for name, ours in paths.items():
            inherited = [entry for entry in variables.pop(name, "").split(":") if entry]
            if entries := [*map(str, ours), *(entry for entry in inherited if not entry.startswith(enclosing))]:
                variables[name] = ":".join(entries)
        if (self.path / "stamps/gazebo").exists():
            variables.setdefault("SNAPNAV_GAZEBO", str(self.gazebo))
        return variables | {"SNAPNAV_ROOT": str(ROOT), "VIRTUAL_ENV": str(self.path)}

    def call(self, *command: str | Path) -> None:
        """Run a set-up command. Standard input and output belong to the user's command, so it gets neither."""
        variables = self.variables(overlay=False)
        subprocess.run(command, cwd=ROOT, env=variables, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)

    def stale(self, stamps: dict[str, str]) -> dict[str, str]:
        files = {name: self.path / "stamps" / name for name in stamps}
        return {
            name: stamps[name] for name, file in files.items() if not file.exists() or file.read_text() != stamps[name]
        }

    @contextmanager
    def step(self, title: str, stamps: dict[str, str]) -> Iterator[None]:
        say(title)
        started = time.monotonic()
        folder = self.path / "stamps"
        for name in stamps:
            (folder / name).unlink(missing_ok=True)
        try:
            yield
        except subprocess.CalledProcessError:
            fail(f"{title} failed; the reason is above. Running the command again retries this step.")
        folder.mkdir(exist_ok=True)
        for name, value in stamps.items():
            (folder / name).write_text(value)
        say(f"done in {time.monotonic() - started:.0f} s")


def main(kind: str, path: str, *arguments: str) -> NoReturn:
    environment = Environment(kind, Path(path))
    match arguments:
        case ["exec"]:
            fail("usage: ./run exec CMD...")
        case ["exec", *command]:
            extras = []
        case ["test", *options]:
            extras, command = ["train", "ray", "dev"], [f"{ROOT}/tools/check", *environment.colcon("test"), *options]
        case _:
            extras, command = (
                ["train"] if arguments[:1] in (("train",), ("reproduce",)) else [],
                ["snapnav", *arguments],
            )
    words = " ".join(arguments).replace("=", " ")
    extras += ["ray"] if "--ray" in words.split() else []
    by_default = arguments[:1] in (("test",), ("record",)) or arguments[:2] == ("grid", "fly")
    environment.prepare(extras, gazebo="--engine gazebo" in words or (by_default and "--engine fast" not in words))
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment.variables(overlay=True))
    except OSError as error:
        say(f"{command[0]}: {error.strerror}")
        sys.exit(127)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        say("interrupted; the next run carries on from here")
        sys.exit(130)
