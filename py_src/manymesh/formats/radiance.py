"""Radiance's .hdr pictures: a byte for each of red, green and blue, and one for their exponent."""

import re
from collections.abc import Iterator

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.model.environment import LARGEST_SIZE_PX, averaged
from manymesh.model.problems import FormatError

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?#\?(.*?)\n\r?\n", re.DOTALL)
_SIZE = re.compile(rb"\s*([-+])([XY]) +(\d{1,9}) +([-+])(?!\2)[XY] +(\d{1,9}) *\r?\n")
_MOST_SIDE_PX = 32_767  # The longest row that can be run-length encoded.
_MOST_PIXELS = 2**27  # 16,384 x 8,192
_SCALES = np.ldexp(np.ones(256, np.float32), np.arange(-136, 120, dtype=np.int32))
_SCALES[0] = 0


def read_radiance(data: bytes, name: str) -> Array:
    """(height, width, 3) linear light, from the top row down, and no larger than is of use.

    `EXPOSURE` lines are not undone, so it is as bright as other programs show it.
    """
    if not (header := _HEADER.match(data)):
        is_exr = data.startswith(b"v/1\x01")
        found = "it is an OpenEXR file" if is_exr else f"it starts with {data[:12]!r}"
        if not data:
            found = "it is empty"
        elif data.startswith(b"#?"):
            found = "its header is cut short"
        raise FormatError(name, f"{found}; an environment must be saved as a Radiance .hdr file")
    if b"32-bit_rle_xyze" in header[1]:
        raise FormatError(name, "its colours are XYZ; save it with RGB colours")
    if not (size := _SIZE.match(data, header.end())):
        raise FormatError(name, "its size, such as '-Y 512 +X 1024', must follow its header")
    count, length, is_by_columns = int(size[3]), int(size[5]), size[2] == b"X"
    if not (min(count, length) and max(count, length) <= _MOST_SIDE_PX) or (
        count * length > _MOST_PIXELS
    ):
        raise FormatError(name, f"it is {length:,} x {count:,}; save it at 16,384 x 8,192 or less")
    most_count, most_length = LARGEST_SIZE_PX[:: -1 if is_by_columns else 1]
    # Each is narrowed as it is read, since a large file's floats would fill the page's heap.
    lines = [
        averaged((rgbe[:, :3] * _SCALES[rgbe[:, 3:]])[None], 1, min(length, most_length))[0]
        for rgbe in _scanlines(data, size.end(), count, length, name)
    ]
    pixels = averaged(np.array(lines), min(count, most_count), len(lines[0]))
    y_sign, x_sign = (size[4], size[1]) if is_by_columns else (size[1], size[4])
    pixels = pixels.swapaxes(0, 1) if is_by_columns else pixels
    return pixels[:: 1 if y_sign == b"-" else -1, :: 1 if x_sign == b"+" else -1]


def _scanlines(data: bytes, at: int, count: int, length: int, name: str) -> Iterator[Array]:
    """Each as (length, 4) bytes."""
    for number in range(count):
        try:
            if length >= 8 and data[at : at + 2] == b"\2\2" and data[at + 2] < 128:
                line, at = _encoded_line(data, at, length)
            else:
                line, at = _plain_line(data, at, length)
        except (IndexError, ValueError) as error:
            fault = "cut short" if isinstance(error, IndexError) else "damaged"
            raise FormatError(name, f"it is {fault} in row {number + 1:,} of {count:,}") from None
        yield line


def _encoded_line(data: bytes, at: int, length: int) -> tuple[Array, int]:
    """Its four channels follow each other, in runs of one byte and of bytes as they are."""
    stated, at, channels = data[at + 2] << 8 | data[at + 3], at + 4, bytearray()
    while len(channels) < 4 * length:
        run = data[at]
        stop = at + 2 if run > 128 else at + 1 + run
        channels += data[at + 1 : stop] * (run - 128) if run > 128 else data[at + 1 : stop]
        at = stop
        if not run:
            raise ValueError
    if stated != length:
        raise ValueError
    return np.frombuffer(channels, np.uint8).reshape(4, length).T, at


def _plain_line(data: bytes, at: int, length: int) -> tuple[Array, int]:
    """In the oldest files, the pixel (1, 1, 1, n) repeats the one before it."""
    line = data[at : at + 4 * length]
    rgbe = np.frombuffer(line, np.uint8, len(line) // 4 * 4).reshape(-1, 4)
    if len(rgbe) == length and not (rgbe[:, :3] == 1).all(axis=1).any():
        return rgbe, at + 4 * length
    pixels, shift = bytearray(), 0
    while len(pixels) < 4 * length:
        repeats, pixel, at = data[at + 3] << shift, data[at : at + 4], at + 4
        is_repeat = pixel.startswith(b"\1\1\1") and bool(pixels)
        if is_repeat and (repeats > length or shift > 8):
            raise ValueError
        pixels += pixels[-4:] * repeats if is_repeat else pixel
        shift = shift + 8 if is_repeat else 0
    return np.frombuffer(pixels, np.uint8).reshape(length, 4), at
