"""Compares screenshots. Needs Pillow."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Picture = bytes | Path | NDArray[np.uint8]


def pixels(picture: Picture) -> NDArray[np.uint8]:
    """A PNG's bytes or file as a (height, width, 3) array, top row first."""
    from PIL import Image

    if isinstance(picture, np.ndarray):
        return picture[..., :3]
    with Image.open(io.BytesIO(picture) if isinstance(picture, bytes) else picture) as image:
        return np.array(image.convert("RGB"))


def assert_same_picture(
    actual: Picture,
    expected: Picture,
    *,
    save_as: Path | None = None,
    tolerance: int = 8,
    max_fraction: float = 0.002,
) -> None:
    """Fails if more than `max_fraction` of the pixels are over `tolerance` (of 255) apart.

    A failure writes `save_as` + "-actual.png", "-expected.png" and "-diff.png".
    """
    __tracebackhide__ = True
    ours, theirs = pixels(actual), pixels(expected)
    saved = {"actual": ours, "expected": theirs}
    if ours.shape != theirs.shape:
        sizes = [f"{picture.shape[1]} x {picture.shape[0]}" for picture in (ours, theirs)]
        message = f"the picture is {sizes[0]}, but {sizes[1]} was expected"
    else:
        distance = np.abs(ours.astype(np.int16) - theirs).max(axis=2)
        wrong = distance > tolerance
        if wrong.mean() <= max_fraction:
            return
        saved["diff"] = theirs // 4
        saved["diff"][wrong] = (255, 0, 255)
        message = (
            f"{wrong.sum()} pixels ({wrong.mean():.2%}, at most {max_fraction:.2%} may) differ "
            f"by more than {tolerance} of 255; the worst by {distance.max()}"
        )
    if save_as is not None:
        for label, picture in saved.items():
            save(picture, Path(f"{save_as}-{label}.png"))
        message += f"; see {save_as}-*.png"
    raise AssertionError(message)


def save(picture: Picture, path: Path) -> None:
    from PIL import Image

    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels(picture)).save(path, optimize=True)
