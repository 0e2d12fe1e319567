"""From a survey to findings."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from snapnav_bringup.doctor.mounting import Mounting, measure_mounting
from snapnav_bringup.doctor.survey import Stream, Survey
from snapnav_commander.commanders import load_encoder
from snapnav_commander.matcher import DEFAULT_MODEL
from snapnav_common.camera import KINECT_FOV_DEG
from snapnav_common.errors import SnapNavError
from snapnav_common.guard import GuardSettings
from snapnav_common.guard.scan import Scanner
from snapnav_common.images import to_colour, to_depth
from snapnav_common.motion import INPUT_TIMEOUT
from snapnav_controller.drivers import load_driver

_SLOWEST_HZ = 4.5
_HEIGHT_TOLERANCE, _ANGLE_TOLERANCE = 0.02, math.radians(1.5)
_FARTHEST_FLOOR = 1.2
_SHARED_MEMORY = 512 * 1024
_LARGE_FRAMES = (
    "Fast DDS loses frames of over 512 KiB unless the camera's driver is started with FASTRTPS_DEFAULT_PROFILES_FILE "
    "set to snapnav_bringup's config/large_frames.xml"
)


class Finding(NamedTuple):
    level: Literal["ok", "warning", "error"]
    subject: str
    message: str
    fix: str = ""


def examine(survey: Survey) -> tuple[list[Finding], Mounting | None]:
    findings = [*_nodes(survey), *_base(survey)]
    for name, stream in survey.streams.items():
        findings += _stream(name, stream, survey)
    try:
        if (colour := survey.streams["colour"].last) is not None and to_colour(colour).std() < 2:
            findings.append(
                Finding("warning", "colour", "the picture is blank", "uncover the lens, or turn the lights on")
            )
    except SnapNavError as error:
        findings.append(Finding("error", "colour", str(error), "subscribe to the camera's colour picture"))
    depth_findings, mounting = _depth(survey) if "depth" in survey.streams else ([], None)
    return findings + depth_findings, mounting


def _nodes(survey: Survey) -> Iterator[Finding]:
    for name, node in survey.nodes.items():
        if node.state == "active":
            yield Finding("ok", name, "active")
        elif node.state:
            step = "configure" if node.state == "unconfigured" else "activate"
            yield Finding(
                "error", name, f"is {node.state}", f"ros2 lifecycle set {name} {step}, and read its log if that fails"
            )
        else:
            yield Finding("error", name, "is not running", "run `snapnav up`, or check --namespace and ROS_DOMAIN_ID")
        if node.parameters.get("use_sim_time") and not any(topic.endswith("/clock") for topic in survey.topics):
            yield Finding("error", name, "has use_sim_time, but nothing publishes /clock", "set use_sim_time to false")
        if node.state not in ("active", "inactive"):  # a configured node has loaded its model
            yield _model(name, str(node.parameters.get("model", "")))
    if survey.alarm:
        yield Finding("error", "controller", survey.alarm, "the robot will not move until this clears")


def _model(name: str, file: str) -> Finding:
    try:
        if name == "commander":
            load_encoder(Path(file).expanduser() if file else DEFAULT_MODEL)
        else:
            load_driver(file)
    except SnapNavError as error:
        return Finding("error", f"{name} model", str(error), "correct the `model` parameter; empty means the default")
    return Finding("ok", f"{name} model", "loads")


def _base(survey: Survey) -> Iterator[Finding]:
    stamped = bool(survey.nodes["controller"].parameters.get("enable_stamped_cmd_vel"))
    sent = "geometry_msgs/msg/TwistStamped" if stamped else "geometry_msgs/msg/Twist"
    if sent in survey.base_types:
        yield Finding("ok", "base", f"listens on {survey.cmd_vel}")
    elif survey.base_types:
        message = f"{survey.cmd_vel} is sent as {sent}, but the base takes {survey.base_types[0]}"
        yield Finding("error", "base", message, f"set enable_stamped_cmd_vel to {str(not stamped).lower()}")
    else:
        yield Finding(
            "error",
            "base",
            f"nothing listens on {survey.cmd_vel}",
            "start the base's driver, or remap cmd_vel to its topic",
        )
    if survey.rivals:
        yield Finding(
            "warning",
            "base",
            f"{', '.join(survey.rivals)} also publishes {survey.cmd_vel}",
            "use a multiplexer, unless it only speaks while a person drives",
        )


def _stream(name: str, stream: Stream, survey: Survey) -> Iterator[Finding]:
    topic = stream.topic
    if name == "bumper" and not stream.arrivals:
        yield Finding(
            "error", name, f"nothing comes on {topic}", "start the relay of the base's sensors: see docs/robots.md"
        )
        return
    if not stream.offered:
        yield Finding("error", name, f"nothing publishes {topic}", _where_else(stream, survey))
        return
    if all(kind != stream.kind for kind, _ in stream.offered):
        yield Finding(
            "error",
            name,
            f"{topic} is {stream.offered[0][0]}, not {stream.kind}",
            "check image_transport and the remapping",
        )
        return
    qos = " and ".join(sorted({reliability for _, reliability in stream.offered}))
    if not stream.arrivals:
        fix = "check the driver's log; large best-effort pictures may be lost whole, so try image_transport: compressed"
        fix += f"; {_LARGE_FRAMES}" if stream.kind == "sensor_msgs/msg/Image" else ""
        yield Finding("error", name, f"{topic} has a publisher ({qos}), but nothing came in {survey.seconds:g} s", fix)
        return
    if name == "depth info":  # one is enough
        yield Finding("ok", name, f"{topic}, {qos}")
        return

    times, stamps, sizes = zip(*stream.arrivals, strict=True)
    rate = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 2 else len(times) / survey.seconds
    form = getattr(stream.last, "format", "") or (
        f"{stream.last.width}x{stream.last.height} {stream.last.encoding}" if any(sizes) else ""
    )
    load = f", {form}, {8e-6 * rate * median(sizes):.1f} Mbit/s" if form else ""
    large = f"; {_LARGE_FRAMES}" if max(sizes) > _SHARED_MEMORY else ""
    if rate < _SLOWEST_HZ:
        fix = f"it needs 5 Hz: lower the resolution, or compress it{large}"
        yield Finding("error", name, f"{topic} comes at {rate:.1f} Hz{load}", fix)
    else:
        yield Finding("ok", name, f"{topic} at {rate:.1f} Hz, {qos}{load}")
        if (gap := max(later - earlier for earlier, later in pairwise(times))) > INPUT_TIMEOUT:
            fix = f"check the network's load{large}"
            yield Finding("warning", name, f"has gaps of {gap:.1f} s, at which the robot will pause", fix)
    if len(stream.offered) > 1:
        yield Finding("warning", name, f"{topic} has {len(stream.offered)} publishers", "keep one")
    if len(stamps) > 2 and stamps[0] and len(set(stamps)) == 1:
        yield Finding("error", name, "repeats its stamp, so it counts as frozen", "have the driver stamp each message")
        return
    age = median(time - stamp for time, stamp, _ in stream.arrivals)
    if stamps[-1] and abs(age) > INPUT_TIMEOUT and not survey.nodes["controller"].parameters.get("use_sim_time"):
        fix = "a clock that is off does no harm, but a steady delay looks the same and is unsafe: sync the clocks"
        yield Finding("warning", name, f"its stamps are {abs(age):.1f} s {'old' if age > 0 else 'ahead'}", fix)


def _where_else(stream: Stream, survey: Survey) -> str:
    if any(f"{stream.topic}/{suffix}" in survey.topics for suffix in ("compressed", "compressedDepth")):
        return "only a compressed one is there: set image_transport to compressed"
    taken = {other.topic for other in survey.streams.values()}
    others = [
        topic
        for topic, kinds in survey.topics.items()
        if stream.kind in kinds and topic not in taken and not topic.endswith("commander/debug_image")
    ]
    alike = [topic for topic in others if ("depth" in topic.lower()) == ("depth" in stream.topic.lower())] or others
    return (
        f"remap it to one of: {', '.join(sorted(alike)[:6])}" if alike else "start its driver, and check ROS_DOMAIN_ID"
    )


def _depth(survey: Survey) -> tuple[list[Finding], Mounting | None]:
    findings = (
        [Finding("error", "depth info", survey.camera_fault, "calibrate the camera")] if survey.camera_fault else []
    )
    if (message := survey.streams["depth"].last) is None:
        return findings, None
    try:
        depth = to_depth(message)
    except SnapNavError as error:
        return [*findings, Finding("error", "depth", str(error), "subscribe to the camera's depth picture")], None
    if survey.camera is None:
        return findings, None

    parameters = survey.nodes["controller"].parameters
    settings = GuardSettings.model_construct(
        **{name: parameters[name] for name in GuardSettings.model_fields if name in parameters}
    )
    camera = survey.camera.resized(depth.shape[1], depth.shape[0])
    if abs(survey.camera.width / survey.camera.height * camera.height / camera.width - 1) > 0.02:
        findings.append(
            Finding(
                "error",
                "depth info",
                "has another shape than the depth picture",
                "use the depth stream's own camera_info",
            )
        )
    scanner = Scanner(camera, settings)
    if (fov := math.degrees(2 * math.atan(camera.width / 2 / camera.fx))) < KINECT_FOV_DEG[0] - 5:
        findings.append(
            Finding(
                "warning",
                "depth",
                f"sees {fov:.0f} degrees across; the controller learned with {KINECT_FOV_DEG[0]:.0f}",
            )
        )
    if scanner.scan(depth).blind:
        findings.append(
            Finding(
                "error",
                "depth",
                f"{(depth == 0).mean():.0%} is invalid, so the robot is blind",
                "face it to open floor",
            )
        )
    if (mounting := measure_mounting(depth, camera)) is None:
        return [
            *findings,
            Finding(
                "warning", "mounting", "too little floor is in view to measure", "face the robot to 2 m of open floor"
            ),
        ], None
    return [*findings, *_mounting(mounting, settings, math.atan((camera.height - 1 - camera.cy) / camera.fy))], mounting


def _mounting(mounting: Mounting, settings: GuardSettings, lowest_ray: float) -> Iterator[Finding]:
    height, pitch, roll = mounting
    measured = f"the camera is {height:.3f} m high and looks {math.degrees(pitch):.1f} degrees down"
    if (
        abs(height - settings.camera_height) > _HEIGHT_TOLERANCE
        or abs(pitch - settings.camera_pitch) > _ANGLE_TOLERANCE
    ):
        message = f"{measured}, not {settings.camera_height:g} m and {math.degrees(settings.camera_pitch):.1f}"
        yield Finding(
            "error",
            "mounting",
            message,
            f"set the controller's camera_height: {height:.3f} and camera_pitch: {pitch:.3f}",
        )
    else:
        yield Finding("ok", "mounting", measured)
    if abs(roll) > 2 * _ANGLE_TOLERANCE:
        yield Finding(
            "error", "mounting", f"the camera leans {math.degrees(abs(roll)):.0f} degrees to one side", "level it"
        )
    if (nearest := height / math.tan(max(pitch + lowest_ray, 0.01))) > _FARTHEST_FLOOR:
        message = f"the floor only shows from {nearest:.1f} m, so nearer low things and drops may be missed"
        yield Finding("warning", "mounting", message, "tilt the camera down")
