"""The `fetch` command."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from snapnav_bringup.cli.output import Json, report
from snapnav_common.files import whole


def fetch(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", file_okay=False, help="Also copy it here, to take to a robot.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Download the image encoder now, so that a robot needs no network later."""
    from snapnav_commander.backbone import DEFAULT_BACKBONE, FILE_NAME, backbone_file

    file = backbone_file(DEFAULT_BACKBONE)
    text = f"{DEFAULT_BACKBONE} is in this machine's cache"
    if output:
        output.mkdir(parents=True, exist_ok=True)
        with whole(output / FILE_NAME) as draft:
            shutil.copyfile(file, draft)
        file = output / FILE_NAME
        text = f"copy {output} to the robot, and name it there in SNAPNAV_BACKBONE_DIR"
    report(as_json, {"file": str(file)}, text)
