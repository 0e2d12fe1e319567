"""Picture files and their bytes."""

import io
from pathlib import Path

import numpy as np
from natsort import natsorted, ns
from PIL import Image, ImageOps, UnidentifiedImageError

from snapnav_common.camera import Colour
from snapnav_common.errors import SnapNavError

MAX_MEGAPIXELS = 64
SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"})
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM")

Image.MAX_IMAGE_PIXELS = None  # MAX_MEGAPIXELS is lower, and gives a clearer message


def list_pictures(folder: Path, *, recursive: bool = False) -> list[Path]:
    """A folder's pictures in natural order: 2 before 10."""
    if not folder.is_dir():
        raise SnapNavError(f"{folder} is not a folder of pictures")
    files = folder.rglob("*") if recursive else folder.iterdir()
    pictures = [file for file in files if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    if not pictures:
        raise SnapNavError(f"{folder} holds no pictures ({', '.join(sorted(SUFFIXES))})")
    return natsorted(pictures, alg=ns.PATH | ns.IGNORECASE)


def read_picture(path: Path, longest_side: int | None = None) -> Colour:
    return _decode(path, str(path), longest_side)


def decode_picture(data: bytes, name: str, longest_side: int | None = None) -> Colour:
    return _decode(io.BytesIO(data), name, longest_side)


def encode_jpeg(picture: Colour) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=95)
    return buffer.getvalue()


def _decode(source: Path | io.BytesIO, name: str, longest_side: int | None) -> Colour:
    """The picture upright, in 8-bit RGB, shrunk if it is longer than `longest_side`."""
    try:
        with Image.open(source, formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_MEGAPIXELS * 1e6:
                raise SnapNavError(
                    f"{name} is {opened.width}x{opened.height}: the limit is {MAX_MEGAPIXELS} megapixels"
                )
            if longest_side:
                opened.draft(None, (longest_side, longest_side))
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            image = image.convert("RGB")
            if longest_side:
                image.thumbnail((longest_side, longest_side))
            return np.asarray(image)
    except FileNotFoundError:
        raise SnapNavError(f"{name} does not exist") from None
    except UnidentifiedImageError:
        raise SnapNavError(f"{name} is not a picture ({', '.join(_FORMATS)})") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise SnapNavError(f"{name} cannot be read: {error}") from None
