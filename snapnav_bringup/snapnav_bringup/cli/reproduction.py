"""The `reproduce` command."""

from pathlib import Path
from typing import Annotated

import typer

from snapnav_bringup.cli.output import Json, note, report, tracked
from snapnav_bringup.cli.simulation import Episodes, Jobs, processes
from snapnav_bringup.cli.training import Processor, TrainOn


def reproduce(
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="The folder to fill.")] = Path(
        "paper"
    ),
    minutes: Annotated[float, typer.Option(min=0.01, max=100_000, help="How long each of the 15 models trains.")] = 15,
    episodes: Episodes = 1000,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Of the training.")] = 0,
    score: Annotated[bool, typer.Option(help="--no-score only trains, as on a machine that is hired for it.")] = True,
    device: TrainOn = Processor.AUTO,
    jobs: Jobs = None,
    ray: Annotated[str | None, typer.Option(help="Score on the Ray cluster at this HOST:PORT, or auto.")] = None,
    as_json: Json = False,
) -> None:
    """Train and score every method of the SnapNav paper, and write its tables and figures. Run it again to resume."""
    from snapnav_bringup.reproduction import figures, models, scores, tables

    jobs = processes(jobs)
    if ray and score:
        from snapnav_bringup.benchmark.cluster import check_reachable

        check_reachable(ray)  # now, and not after hours of training
    for name in models.train_all(output, minutes, seed, device, jobs):
        note(f"trained {name}")
    if not score:
        report(as_json, {"folder": str(output)}, f"the models are in {output}")
        return
    summaries = scores.score_all(output, episodes, jobs, ray, tracked)
    text, made_by = tables.tables(summaries), "".join(f"    {command}\n" for command in models.commands(output))
    (output / "tables.md").write_text(f"{text}\nThe models were made by:\n\n{made_by}", "utf-8")
    figures.draw_distances(output, output / "figure-5.png")
    figures.draw_curves(output, output / "figure-6.png")
    report(as_json, {"folder": str(output), "scores": summaries}, f"{text}\nthese and the figures are in {output}")
