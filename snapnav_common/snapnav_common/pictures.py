"""Picture files and their bytes."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from snapnav_common.camera import Camera, Colour
from snapnav_common.errors import SnapNavError

MAX_MEGAPIXELS = 64
SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".heic", ".heif"})
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM", "HEIF")

_FOCAL_LENGTH_35MM, _DIAGONAL_35MM = ExifTags.Base.FocalLengthIn35mmFilm, math.hypot(36, 24)

register_heif_opener()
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
    with _opened(path, str(path)) as image:
        return _pixels(image, longest_side)


def decode_picture(data: bytes, name: str, longest_side: int | None = None) -> Colour:
    with _opened(io.BytesIO(data), name) as image:
        return _pixels(image, longest_side)


def read_for_sending(path: Path, longest_side: int) -> bytes:
    """A small upright JPEG. Of its tags only the focal length stays, so a phone's position goes nowhere."""
    with _opened(path, str(path)) as image:
        return encode_jpeg(_pixels(image, longest_side), _focal_length(image))


def camera_of(data: bytes, name: str) -> Camera | None:
    """The camera that took a photo, where its tags tell."""
    with _opened(io.BytesIO(data), name) as image:
        if not (millimetres := _focal_length(image)):
            return None
        sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        width, height = image.size[::-1] if sideways else image.size
    focal = millimetres * math.hypot(width, height) / _DIAGONAL_35MM
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def encode_jpeg(picture: Colour, focal_length_35mm: int = 0, quality: int = 95) -> bytes:
    buffer, tags = io.BytesIO(), Image.Exif()
    tags[ExifTags.IFD.Exif] = {_FOCAL_LENGTH_35MM: focal_length_35mm}
    Image.fromarray(picture).save(buffer, "JPEG", quality=quality, exif=tags.tobytes() if focal_length_35mm else b"")
    return buffer.getvalue()


def shrink(picture: Colour, longest_side: int) -> Colour:
    height, width = picture.shape[:2]
    if (scale := longest_side / max(height, width)) >= 1:
        return picture
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


@contextmanager
def _opened(source: Path | io.BytesIO, name: str) -> Iterator[Image.Image]:
    try:
        with Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise SnapNavError(f"{name} is {image.width}x{image.height}: the limit is {MAX_MEGAPIXELS} megapixels")
            yield image
    except FileNotFoundError:
        raise SnapNavError(f"{name} does not exist") from None
    except UnidentifiedImageError:
        raise SnapNavError(f"{name} is not a picture ({', '.join(_FORMATS)})") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise SnapNavError(f"{name} cannot be read: {error}") from None


def _pixels(image: Image.Image, longest_side: int | None) -> Colour:
    """Upright, in 8-bit RGB, and shrunk if it is longer than `longest_side`."""
    if longest_side:
        image.draft(None, (longest_side, longest_side))
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    picture = np.asarray(image.convert("RGB"))
    return shrink(picture, longest_side) if longest_side else picture


def _focal_length(image: Image.Image) -> int:
    millimetres = image.getexif().get_ifd(ExifTags.IFD.Exif).get(_FOCAL_LENGTH_35MM)
    return millimetres if isinstance(millimetres, int) and 8 <= millimetres <= 200 else 0
