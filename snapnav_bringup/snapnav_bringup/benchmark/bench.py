"""Many episodes, on all cores, and their figures."""

import math
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2

from snapnav_bringup.animation import save_ending
from snapnav_bringup.benchmark.episode import Arena
from snapnav_bringup.benchmark.outcome import Moment, Outcome, Result
from snapnav_bringup.benchmark.setup import Setup

_EPISODES_WORTH_A_PROCESS = 4


def run_episodes(
    setup: Setup, seeds: range, jobs: int, failures: Path | None = None, cluster: str | None = None
) -> Iterator[Result]:
    """Results in the order of `seeds`. A picture of each episode that fails goes in the folder `failures`.

    With the address of a Ray `cluster`, they run there and not in `jobs` processes.
    """
    with closing(_arena(setup)):  # a mistake in the set-up is reported here, once
        try:
            if cluster is None:
                yield from spread(partial(_run, setup, failures=failures), seeds, jobs)
                return
            from snapnav_bringup.benchmark.cluster import on_cluster

            for result in on_cluster(cluster, _run, setup, seeds):
                if failures and result.outcome is not Outcome.SUCCESS:
                    _run(setup, result.seed, failures)
                yield result
        finally:
            _arena.cache_clear()


def spread[T](run: Callable[[int], T], seeds: range, jobs: int) -> Iterator[T]:
    """Each seed's result, in order, from up to `jobs` processes."""
    jobs = min(jobs, len(seeds) // _EPISODES_WORTH_A_PROCESS)
    if jobs <= 1:
        yield from map(run, seeds)
        return
    # Workers are spawned, because ONNX Runtime's and OpenCV's threads do not survive a fork.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker) as pool:
        yield from pool.map(run, seeds)


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    counts = {outcome.value: sum(result.outcome is outcome for result in results) for outcome in Outcome}
    return {
        "episodes": len(results),
        **counts,
        "intervals": {outcome: wilson_interval(count, len(results)) for outcome, count in counts.items()},
        "mean_length_m": fmean(result.length for result in results),
        "mean_turns": fmean(result.turns for result in results),
        "mean_driven_m": fmean(result.driven for result in results),
        "mean_images": fmean(result.images for result in results),
        "failures": [
            {"seed": result.seed, "outcome": result.outcome, "message": result.message}
            for result in results
            if result.outcome is not Outcome.SUCCESS
        ],
    }


def wilson_interval(count: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    z = 1.959964
    middle, spread = count + z * z / 2, z * math.sqrt(count * (trials - count) / trials + z * z / 4)
    return max(0.0, (middle - spread) / (trials + z * z)), min(1.0, (middle + spread) / (trials + z * z))


_arena = cache(Arena)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    cv2.setNumThreads(1)


def _run(setup: Setup, seed: int, failures: Path | None = None) -> Result:
    arena = _arena(setup)
    # Rendering every frame is slow, so a failure is driven again for its picture. Through ROS they are all there.
    moments: list[Moment] = []
    result = arena.run(seed, moments.append if arena.setup.through_ros else None)
    if failures and result.outcome is not Outcome.SUCCESS:
        if not moments:
            arena.run(seed, moments.append)
        save_ending(failures / f"{seed}-{result.outcome}.png", arena.scenario(seed), moments, result.outcome)
    return result
