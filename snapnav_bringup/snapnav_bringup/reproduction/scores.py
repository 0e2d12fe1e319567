"""Scoring the paper's models, with each episode's result kept as it comes."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

import snapnav_commander
import snapnav_common
import snapnav_controller
import snapnav_sim
from snapnav_bringup import benchmark
from snapnav_bringup.benchmark.bench import run_episodes, summarise
from snapnav_bringup.benchmark.outcome import Result
from snapnav_bringup.benchmark.setup import Setup
from snapnav_bringup.reproduction.models import COMMANDERS, CONTROLLERS, model_file
from snapnav_commander.matcher import DEFAULT_MODEL
from snapnav_common.errors import SnapNavError

Track = Callable[[Iterable[Result], str, int], Iterable[Result]]

_ENTRIES = (
    *(("paper", "oracle", controller) for controller in (*CONTROLLERS, "default")),
    *(("paper", name, controller) for name in COMMANDERS for controller in ("drqn", f"drqn-{name}")),
    ("paper", "default", "default"),
    ("changed", "combined", "drqn-combined"),
    *(("changed", "default", controller) for controller in ("simonly", "dense", "default")),
)
"""The suite, commander and controller of each."""

_CHANGED_SHARE = 0.2
_RESULT = TypeAdapter(Result)


def score_all(folder: Path, episodes: int, jobs: int, cluster: str | None, track: Track) -> dict[str, dict[str, Any]]:
    """Summaries, each under "SUITE COMMANDER CONTROLLER". All of a suite's are of the same episodes."""
    (folder / "scores").mkdir(exist_ok=True)
    summaries = {}
    for suite, *names in _ENTRIES:
        models = [name if name in ("oracle", "default") else str(model_file(folder, name).resolve()) for name in names]
        count = episodes if suite == "paper" else max(1, round(_CHANGED_SHARE * episodes))
        title, setup = " ".join((suite, *names)), Setup(suite, models[0], models[1])
        record = folder / "scores" / f"{title.replace(' ', '_')}_{_digest(models)}.jsonl"
        results = _read(record)
        if seeds := range(len(results), count):
            with record.open("ab", buffering=0) as lines:
                for result in track(run_episodes(setup, seeds, jobs, cluster=cluster), title, len(seeds)):
                    lines.write(_RESULT.dump_json(result) + b"\n")
                    results.append(result)
        summaries[title] = summarise(results[:count])
    return summaries


def _digest(models: list[str]) -> str:
    """So that an entry is scored again when a model changes, or the code that drives with it."""
    files = [Path(model) if model.endswith(".onnx") else DEFAULT_MODEL for model in models]
    for package in (snapnav_common, snapnav_commander, snapnav_controller, snapnav_sim, benchmark):
        files += sorted(Path(package.__path__[0]).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def _read(record: Path) -> list[Result]:
    """A line that a kill left unfinished is cut off."""
    with record.open("a+b") as lines:
        lines.seek(0)
        whole = lines.read().rpartition(b"\n")[0]
        lines.truncate(len(whole) + bool(whole))
    try:
        return [_RESULT.validate_json(line) for line in whole.splitlines()]
    except ValidationError:
        raise SnapNavError(f"{record} is damaged: remove it, and those episodes are run again") from None
