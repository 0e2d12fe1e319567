"""A contact sheet, to check a route at a glance before driving it."""

import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from snapnav_common.pictures import decode_picture
from snapnav_common.route import Route
from snapnav_common.route_file import load_route, save_route

SHEET_NAME = "sheet.jpg"
_TILE, _CAPTION, _GAP, _COLUMNS = (320, 240), 28, 8, 4


def save_with_sheet(route: Route, folder: Path) -> None:
    save_route(route, folder)
    draw_sheet(folder)


def draw_sheet(folder: Path) -> None:
    """Draw the sheet of the route in a folder, into that folder."""
    route = load_route(folder)
    tiles = [(route.start, "start")] if route.start else []
    for index, snapshot in enumerate(route.snapshots):
        caption = f"{index}: {snapshot.command.word} in {snapshot.distance:.1f} m"
        tiles.append((snapshot.image, caption + (f", after {snapshot.leg:.1f} m" if snapshot.leg else "")))
    width, height = _TILE[0] + _GAP, _TILE[1] + _CAPTION + _GAP
    sheet = Image.new(
        "RGB", (min(len(tiles), _COLUMNS) * width + _GAP, math.ceil(len(tiles) / _COLUMNS) * height), "white"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for place, (image, caption) in enumerate(tiles):
        x, y = place % _COLUMNS * width + _GAP, place // _COLUMNS * height
        pen.text((x, y + 6), caption, "black", font)
        sheet.paste(
            ImageOps.pad(Image.fromarray(decode_picture(image, caption)), _TILE, color="white"), (x, y + _CAPTION)
        )
    sheet.save(folder / SHEET_NAME, quality=85)
