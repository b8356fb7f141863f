"""The size at which a picture is shown."""

from pathlib import Path

from PIL import Image

_DOTS_PER_INCH = 200
_WIDEST, _TALLEST = 6.4, 7.6  # inches of an A4 page that a picture may fill


def printed_size(path: Path) -> tuple[float, float]:
    """In inches."""
    with Image.open(path) as image:
        width, height = (side / _DOTS_PER_INCH for side in image.size)
    shrink = min(1, _WIDEST / width, _TALLEST / height)
    return width * shrink, height * shrink
