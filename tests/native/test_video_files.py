import io
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from manymesh.site.recording import Recording
from manymesh.site.video_files import write_frames

COLORS = [(255, 0, 0), (0, 160, 80), (16, 20, 28), (250, 240, 230)]


def pngs(colors):
    for color in colors:
        Image.new("RGB", (64, 48), color).save(stream := io.BytesIO(), "png")
        yield stream.getvalue()


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a: b%d.WEBM", "vp9")])
def test_a_video_has_every_frame_at_its_time_and_in_its_colour(name, codec, tmp_path):
    write_frames(pngs(COLORS), tmp_path / "new" / name, 12.5)
    with av.open(tmp_path / "new" / name) as video:
        assert video.streams.video[0].codec_context.name == codec
        frames = list(video.decode())
    assert [frame.time for frame in frames] == pytest.approx([0, 0.08, 0.16, 0.24])
    assert {(frame.format.name, frame.colorspace) for frame in frames} == {("yuv420p", 1)}
    seen = [frame.to_ndarray(format="rgb24", src_colorspace="ITU709")[20, 20] for frame in frames]
    np.testing.assert_allclose(seen, COLORS, atol=5)


def test_a_folder_loses_only_its_earlier_frames(tmp_path):
    (tmp_path / "notes.png").write_text("mine")
    write_frames(pngs(COLORS), tmp_path, 30)
    write_frames(pngs(COLORS[2:]), tmp_path, 30)
    names = sorted(each.name for each in tmp_path.iterdir())
    assert names == ["frame_00000.png", "frame_00001.png", "notes.png"]
    assert Image.open(tmp_path / names[0]).getpixel((0, 0)) == COLORS[2]


def test_a_folder_with_another_programs_frames_is_refused(tmp_path):
    write_frames(pngs(COLORS), tmp_path, 30)
    (tmp_path / "frame_00007.png").write_bytes(theirs := next(pngs(COLORS)))

    with pytest.raises(ValueError, match=r"frame_00007\.png was not made by record"):
        recording(path=tmp_path).check()
    with pytest.raises(ValueError, match="was not made by record"):
        write_frames(pngs(COLORS[:1]), tmp_path, 30)

    assert (tmp_path / "frame_00007.png").read_bytes() == theirs
    assert len([*tmp_path.iterdir()]) == 5
    Image.open(tmp_path / "frame_00003.png").verify()


@pytest.mark.parametrize("name", ["a.mp4", "frames"])
def test_an_interruption_leaves_what_was_there(name, tmp_path):
    def interrupted():
        yield from pngs(COLORS[1:])
        raise KeyboardInterrupt

    def contents():
        return {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")}

    write_frames(pngs(COLORS), tmp_path / name, 30)
    before = contents()
    with pytest.raises(KeyboardInterrupt):
        write_frames(interrupted(), tmp_path / name, 30)
    assert contents() == before


def recording(**changes):
    return Recording(Path("a.mp4"), None, 30, (960, 540), 1)._replace(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"path": Path("a.gif")}, r"an \.mp4, a \.webm, or PNGs"),
        ({"size": (961, 540)}, "even width and height; got 961 x 540"),
        ({"scale": 0.25}, "got 240 x 135"),
        ({"seconds": 0}, "seconds must be a positive number; got 0"),
        ({"fps": float("nan")}, "fps must be a number from 1 to 1000"),
    ],
)
def test_a_bad_request_is_refused_before_a_browser_starts(changes, message):
    with pytest.raises(ValueError, match=message):
        recording(**changes).check()


def test_frames_fall_exactly_on_their_times():
    times = np.cumsum(recording(seconds=60).steps(0.0, 0))
    assert times.tolist() == [k / 30 for k in range(1800)]


@pytest.mark.parametrize(
    ("seconds", "start_s", "length_s", "frames"),
    [(2, 0, 9, 60), (None, 0, 0, 150), (None, 0, 59 / 30, 60), (None, 1, 2, 31), (0.001, 0, 0, 1)],
)
def test_how_many_frames(seconds, start_s, length_s, frames):
    assert len(recording(seconds=seconds).steps(start_s, length_s)) == frames
