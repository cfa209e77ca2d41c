"""Small surveys, written by laspy. Run this file to write the LAZ ones again, which takes lazrs."""

import io
import struct
from pathlib import Path

import laspy
import numpy as np

FOLDER = Path(__file__).with_name("compressed")
COUNT = 300
ROW = np.arange(COUNT)
XYZ = np.column_stack([500_000.001 + ROW % 20 * 1.003, 5_400_000 + ROW // 20 * 0.997, ROW % 7 / 4])
RGB = np.column_stack([ROW % 256, 255 - ROW % 256, np.full(COUNT, 51)])
CLASSES = np.array([2, 6, 12, 31])[ROW % 4]
# Each one's point format, and its chunks. COPC's differ in size, as the last file's do.
LAZ = {"survey-3.laz": (3, None), "survey-7.laz": (7, None), "survey.copc.laz": (8, (9, 200, 91))}


def survey(point_format=3, color_scale=257):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = [0.001] * 3, [500_000, 5_400_000, 0]
    height = laspy.ExtraBytesParams("height", "i2", scales=[0.5], offsets=[1], no_data=[-2])
    header.add_extra_dims([height, laspy.ExtraBytesParams("echo", "2u2")])
    las = laspy.LasData(header)
    las.x, las.y, las.z = XYZ.T
    las.intensity, las.classification, las.return_number = 200 * ROW, CLASSES, 1 + ROW % 3
    las.height, las.echo = ROW / 2, np.column_stack([ROW, 2 * ROW])
    if "red" in header.point_format.dimension_names:
        las.red, las.green, las.blue = RGB.T * color_scale
    return las


def written(las, **options):
    stream = io.BytesIO()
    las.write(stream, **options)
    return stream.getvalue()


def patched(data, at, form, *values):
    data = bytearray(data)
    struct.pack_into(form, data, at, *values)
    return bytes(data)


def compressed(point_format, chunks):
    """In chunks of 128 points, or of the given sizes."""
    import lazrs

    las = survey(point_format)
    data = written(las, do_compress=True)
    at, (points_at,) = data.index(b"laszip encoded") + 52, struct.unpack_from("<I", data, 96)
    start = patched(data[:points_at], at + 12, "<I", 2**32 - 1 if chunks else 128)
    stream = io.BytesIO()
    stream.write(start)
    compressor = lazrs.LasZipCompressor(stream, lazrs.LazVlr(start[at:]))
    first, *others = np.split(las.points.array, np.cumsum(chunks)[:-1] if chunks else [])
    compressor.compress_many(first.tobytes())
    for each in others:
        compressor.finish_current_chunk()
        compressor.compress_many(each.tobytes())
    compressor.done()
    return stream.getvalue()


if __name__ == "__main__":
    for name, recipe in LAZ.items():
        (FOLDER / name).write_bytes(compressed(*recipe))
