"""Writes frames as an MP4, a WebM or a folder of PNGs. A failure leaves the old one as it was."""

import io
import zlib
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from manymesh.site.cache import staging, write_atomically
from manymesh.site.errors import CommandError

_H264 = "libx264", {"crf": "18"}, {"movflags": "+faststart"}  # So that it plays while it downloads.
_VP9 = "libvpx-vp9", {"crf": "28", "b": "0", "row-mt": "1", "cpu-used": "4"}, dict[str, str]()
_CODECS = {".mp4": _H264, ".webm": _VP9}
_BT709, _SRGB_CURVE, _VIDEO_RANGE = 1, 13, 1  # FFmpeg's numbers.
_HEADER_BYTES = 33  # A PNG's signature and its first chunk.
_TEXT = b"tEXtSoftware\0manymesh record"
# The chunk that follows those in our frames. Only a frame that has it is ever deleted.
_MARK = (len(_TEXT) - 4).to_bytes(4) + _TEXT + zlib.crc32(_TEXT).to_bytes(4)
_STAGING = ".manymesh-record-"


def check_target(path: Path, size_px: tuple[int, int]) -> None:
    """Raises ValueError, before any time is spent on frames."""
    if path.suffix.lower() in _CODECS:
        if path.is_dir():
            raise ValueError(f"{path} is a folder; choose another name for the video")
        if size_px[0] % 2 or size_px[1] % 2:
            raise ValueError(
                f"players need an even width and height; got {size_px[0]} x {size_px[1]}"
            )
    elif path.is_file() or (path.suffix and not path.is_dir()):
        raise ValueError(
            f"record writes an .mp4, a .webm, or PNGs in a folder whose name has no dot; got {path}"
        )
    else:
        _earlier_frames(path)


def _earlier_frames(folder: Path) -> list[Path]:
    frames = sorted(folder.glob("frame_*.png"))
    for frame in frames:
        with frame.open("rb") as file:
            if file.read(_HEADER_BYTES + len(_MARK))[_HEADER_BYTES:] != _MARK:
                raise ValueError(
                    f"{frame} was not made by record; move it away, or choose another folder"
                )
    return frames


def write_frames(pngs: Iterable[bytes], path: Path, fps: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    beside = path if path.is_dir() else path.parent  # Renaming cannot leave a disk.
    with staging(beside, _STAGING) as scratch:
        if path.suffix.lower() in _CODECS:
            _encode(pngs, scratch / path.name, fps)
            write_atomically(path, (scratch / path.name).read_bytes())
        else:
            _write_pngs(pngs, scratch, path)


def _write_pngs(pngs: Iterable[bytes], scratch: Path, folder: Path) -> None:
    for number, png in enumerate(pngs):
        marked = png[:_HEADER_BYTES] + _MARK + png[_HEADER_BYTES:]
        (scratch / f"frame_{number:05}.png").write_bytes(marked)
    folder.mkdir(exist_ok=True)
    for earlier in _earlier_frames(folder):  # A longer recording's end would pass for this one's.
        earlier.unlink()
    for frame in scratch.iterdir():
        frame.replace(folder / frame.name)


def _encode(pngs: Iterable[bytes], path: Path, fps: float) -> None:
    try:
        import av
        from PIL import Image
    except ImportError:
        raise CommandError("a video needs PyAV and Pillow: pip install av pillow") from None
    codec, options, container_options = _CODECS[path.suffix.lower()]
    rate = Fraction(fps).limit_denominator(1001)
    with av.open(path.absolute(), "w", container_options=container_options) as container:
        stream = container.add_stream(codec, rate, options)
        assert isinstance(stream, av.VideoStream)
        # Without these, players guess, and differ in the colours that they show.
        context = stream.codec_context
        context.colorspace = context.color_primaries = _BT709
        context.color_trc, context.color_range = _SRGB_CURVE, _VIDEO_RANGE
        for number, png in enumerate(pngs):
            picture = Image.open(io.BytesIO(png)).convert("RGBA")
            if number == 0:
                stream.width, stream.height, stream.pix_fmt = *picture.size, "yuv420p"
            over_black = np.asarray(picture.convert("RGBa"))[..., :3]  # Premultiplied.
            frame = av.VideoFrame.from_ndarray(over_black, format="rgb24").reformat(
                format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
