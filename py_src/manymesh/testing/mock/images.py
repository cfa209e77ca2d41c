"""What MockGL knows of images: their sizes, from file headers and a made-up font."""

import re
import struct
import unicodedata
from math import ceil


def image_size(data: bytes) -> tuple[int, int]:
    """(0, 0) for what is not PNG, JPEG, GIF, BMP or WebP."""
    try:
        if data.startswith(b"\x89PNG\r\n\x1a\n"):
            width, height = struct.unpack_from(">II", data, 16)
        elif data.startswith(b"\xff\xd8"):
            at = 2
            while not 0xC0 <= data[at + 1] <= 0xC3:
                at += 1 if data[at + 1] == 0xFF else 2 + struct.unpack_from(">H", data, at + 2)[0]
            height, width = struct.unpack_from(">HH", data, at + 5)
        elif data.startswith(b"GIF8"):
            width, height = struct.unpack_from("<HH", data, 6)
        elif data.startswith(b"BM"):
            width, height = struct.unpack_from("<ii", data, 18)
        elif data[8:16] == b"WEBPVP8X":
            width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
        elif data[8:16] == b"WEBPVP8L":
            (bits,) = struct.unpack_from("<I", data, 21)
            width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        elif data[8:16] == b"WEBPVP8 ":
            width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
        else:
            return 0, 0
    except (struct.error, IndexError):
        return 0, 0
    return width, abs(height)


def text_metrics(text: str, font_css: str) -> tuple[int, int, float, float, float]:
    """Width, height, left, ascent and advance in a monospaced font, with the bridge's margin."""
    found = re.search(r"([\d.]+)px", font_css)
    em_px = float(found[1]) if found else 10.0
    ems = sum(1.0 if unicodedata.east_asian_width(each) == "W" else 0.6 for each in text)
    ascent_px = ceil(0.8 * em_px) + 1
    return ceil(ems * em_px) + 2, ascent_px + ceil(0.2 * em_px) + 1, 1, ascent_px, ems * em_px
