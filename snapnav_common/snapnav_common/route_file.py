"""A route on disk: a folder of pictures and a route.yaml that a person can edit."""

import difflib
import itertools
import os
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from snapnav_common.errors import SnapNavError
from snapnav_common.files import whole
from snapnav_common.pictures import read_for_sending
from snapnav_common.route import COMMANDS, LONGEST_SIDE, Route, RouteError, Snapshot, check_count

DEFAULT_ROUTES_DIR = "~/.snapnav/routes"
FILE_NAME = "route.yaml"
FORMAT_VERSION = 1

_MAX_FILE_BYTES = 256_000
_ROUTE_KEYS = ("version", "name", "start", "snapshots")
_SNAPSHOT_KEYS = ("image", "command", "label", "ahead", "leg", "angle")


def load_route(path: Path) -> Route:
    """Read a route's folder or its route.yaml. The pictures come upright, shrunk and without their tags."""
    with _parsed(path) as (file, _, root):
        return _read_route(root, file.parent)


def replace_picture(path: Path, snapshot: int | None, picture: bytes) -> Path:
    """Give a snapshot, or with None the start, a new JPEG file. The old file and the rest of the text stay as they
    are."""
    with _parsed(path) as (file, data, root):
        fields = _fields(root, _ROUTE_KEYS)
        if snapshot is None:
            node = fields.get("start")
        else:
            entries = _entries(fields)
            node = _fields(entries[snapshot], _SNAPSHOT_KEYS).get("image") if snapshot < len(entries) else None
        if node is None:
            raise RouteError(
                "it has no start picture" if snapshot is None else f"it has no snapshot {snapshot} with a picture"
            )
    names = (f"{0 if snapshot is None else snapshot + 1:02}-{take}.jpg" for take in itertools.count(2))
    new = next(file.parent / name for name in names if not (file.parent / name).exists())
    encoding = yaml.reader.Reader(data).encoding or "utf-8"
    text = data.decode(encoding)
    new.write_bytes(picture)
    with whole(file) as draft:
        draft.write_bytes((text[: node.start_mark.index] + new.name + text[node.end_mark.index :]).encode(encoding))
    return new


@contextmanager
def _parsed(path: Path) -> Iterator[tuple[Path, bytes, yaml.Node]]:
    """The file, its bytes and its tree. Any mistake that is found meanwhile is reported with the file's name."""
    file = _find(path, FILE_NAME) if path.is_dir() else path
    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise RouteError(f"the file is over the limit of {_MAX_FILE_BYTES // 1000} kB")
        # Composing stops short of guessing types, so a label such as 101 or No stays text, and lines are known.
        if (root := yaml.compose(data, yaml.BaseLoader)) is None:
            raise RouteError("the file is empty")
        yield file, data, root
    except OSError as error:
        raise RouteError(f"cannot read {file}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise RouteError(f"{file}: {line}not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise RouteError(f"{file} is not text in UTF-8 or UTF-16") from None
    except RecursionError:
        raise RouteError(f"{file} is nested too deeply to be a route") from None
    except SnapNavError as error:
        raise RouteError(f"{file}: {error}") from None


def load_named_route(routes_dir: Path, name: str) -> Route:
    """A route of `routes_dir`. The name comes over the network, so it cannot lead anywhere else."""
    root = Path(os.path.realpath(routes_dir))
    if "\0" in name or root not in (folder := Path(os.path.realpath(root / name))).parents:
        raise RouteError(f"the route name {name!r} leads outside routes_dir")
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise RouteError(f"there is no route {name!r} in {routes_dir}")
    return load_route(folder)


def check_unused(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise RouteError(f"{folder} already exists; choose another name, or remove it first")


def save_route(route: Route, folder: Path) -> None:
    """Write a new route whole or not at all, and never over another. Its pictures must be JPEG."""
    check_unused(folder)
    pictures = {"00.jpg": route.start} if route.start else {}
    entries = []
    for number, snapshot in enumerate(route.snapshots, 1):
        pictures[name := f"{number:02}.jpg"] = snapshot.image
        values = (name, snapshot.command.word, snapshot.label or None, snapshot.ahead, snapshot.leg, snapshot.angle)
        entries.append({key: value for key, value in zip(_SNAPSHOT_KEYS, values, strict=True) if value is not None})
    document = {
        "version": FORMAT_VERSION,
        "name": route.name,
        **({"start": "00.jpg"} if route.start else {}),
        "snapshots": entries,
    }
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            (draft := Path(scratch, "route")).mkdir()
            for name, data in pictures.items():
                (draft / name).write_bytes(data)
            (draft / FILE_NAME).write_text(yaml.safe_dump(document, sort_keys=False, allow_unicode=True), "utf-8")
            draft.rename(folder)
    except OSError as error:
        raise RouteError(f"cannot write {folder}: {error.strerror}") from None


def _entries(fields: dict[str, yaml.Node]) -> list[yaml.Node]:
    if not isinstance(entries := fields.get("snapshots"), yaml.SequenceNode):
        raise RouteError("it needs a list under `snapshots:`, each entry starting with `- `")
    check_count(len(entries.value))
    return list(entries.value)


def _read_route(root: yaml.Node, folder: Path) -> Route:
    fields = _fields(root, _ROUTE_KEYS)
    snapshots = tuple(_read_snapshot(entry, folder) for entry in _entries(fields))
    name = _text(fields["name"]) if "name" in fields else folder.resolve().name
    return Route(name, snapshots, _picture(fields["start"], folder) if "start" in fields else None)


def _read_snapshot(entry: yaml.Node, folder: Path) -> Snapshot:
    fields = _fields(entry, _SNAPSHOT_KEYS)
    for key in ("image", "command"):
        if key not in fields:
            raise _error(entry, f"this snapshot has no {key}")
    if (word := _text(fields["command"])).lower() not in COMMANDS:
        raise _error(fields["command"], f"the command is {word!r}: it must be left, right or stop")
    label = _text(fields["label"]) if "label" in fields else ""
    numbers = [_number(fields[key]) if key in fields else None for key in ("ahead", "leg", "angle")]
    image = _picture(fields["image"], folder)
    with _at(entry):
        return Snapshot(image, COMMANDS[word.lower()], label, *numbers)


def _fields(node: yaml.Node, keys: tuple[str, ...]) -> dict[str, yaml.Node]:
    """A mapping's values by lower-case key, without those left blank."""
    if not isinstance(node, yaml.MappingNode):
        raise _error(node, f"expected `key: value` lines, with the keys {', '.join(keys)}")
    pairs = [(_text(key).lower(), key, value) for key, value in node.value]
    # A newer format may have keys that this one lacks, so its version is the thing to report.
    for name, _, value in pairs:
        if name == "version" and name in keys and _number(value) != FORMAT_VERSION:
            raise _error(value, f"the format version is {value.value}; this SnapNav reads version {FORMAT_VERSION}")
    fields: dict[str, yaml.Node] = {}
    for name, key, value in pairs:
        if name not in keys:
            close = difflib.get_close_matches(name, keys, n=1)
            raise _error(
                key,
                f"unknown key {key.value!r}; " + (f"did you mean {close[0]}?" if close else f"use {', '.join(keys)}"),
            )
        if name in fields:
            raise _error(key, f"{name} is given twice")
        fields[name] = value
    return {name: value for name, value in fields.items() if not _blank(value)}


def _blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style is None and node.value in ("", "~", "null")


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _error(node, "expected one value; put text with [ ] { } or : in quotes")
    return str(node.value).strip()


def _number(node: yaml.Node) -> float:
    try:
        return float(_text(node))
    except ValueError:
        raise _error(node, f"{node.value!r} is not a number; write it with a point and no unit, such as 1.5") from None


def _picture(node: yaml.Node, folder: Path) -> bytes:
    name = _text(node)
    with _at(node):
        return read_for_sending(_find(folder, name), LONGEST_SIDE)


def _find(folder: Path, name: str) -> Path:
    """The file of this name, spelt as Windows and macOS allow: in another case, or with accents composed otherwise."""

    def plain(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold()

    path = folder / name.replace("\\", "/")
    if os.path.exists(path) or not os.path.isdir(path.parent):  # noqa: PTH110, PTH112 (these never raise)
        return path
    alike = [other for other in path.parent.iterdir() if plain(other.name) == plain(path.name)]
    return alike[0] if len(alike) == 1 else path


def _error(node: yaml.Node, message: str) -> RouteError:
    return RouteError(f"line {node.start_mark.line + 1}: {message}")


@contextmanager
def _at(node: yaml.Node) -> Iterator[None]:
    try:
        yield
    except SnapNavError as error:
        raise _error(node, str(error)) from None
