"""Records a scene frame by frame, in one headless Chromium, however long each frame takes."""

import base64
import math
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from numbers import Real
from pathlib import Path
from typing import NamedTuple

from manymesh.scene.scene import Scene, contents_of
from manymesh.site.driver import PageError, ScenePage
from manymesh.site.errors import CommandError
from manymesh.site.pictures import Visit, check_size, visiting
from manymesh.site.site import Subject
from manymesh.site.video_files import check_target, write_frames
from manymesh.wire.packet import pack
from manymesh.wire.sender import Sender, left_behind

DEFAULT_SECONDS = 5  # For a scene with no length.
_MOST_FPS = 1000
_CALLER = 3  # How far up the user's line is, from `record_scene`.
_PARAMS = {"budget": 0}  # Or a frame might show only some of what has changed.

# The canvas can be read only in the task that drew it.
_DRAW = """(dt) => manymesh.step(1, dt).then(manymesh.finish).then(
  () => ({ png: document.querySelector("canvas").toDataURL("image/png") }),
  (error) => ({ message: error.message }))"""
_CLOCK = """
import __scene__
from manymesh.scene.scene import contents_of
length = contents_of(__scene__.scene).length
[__scene__.scene.time, length.reach_s if length else 0]
"""
# What the page runs in place of a scene that lives in this process.
_STAND_IN = """
from pyodide.http import pyfetch

import manymesh as mm
from manymesh.wire.packet import unpack
from manymesh.wire.receiver import Receiver
from manymesh.wire.values import Decoder

scene = mm.Scene()
receiver = Receiver(scene, Decoder())

async def receive(url):
    response = await pyfetch(url, cache="no-store")
    receiver.apply(receiver.decoder.decode(unpack(await response.bytes())))
"""
_RECEIVE = "import __scene__; await __scene__.receive('scene/packet')"


class Recording(NamedTuple):
    path: Path
    seconds: float | None  # None is up to the scene's end.
    fps: float
    size: tuple[int, int]
    scale: float

    def check(self) -> None:
        """Raises ValueError."""
        seconds, fps = self.seconds, self.fps
        if seconds is not None and not (isinstance(seconds, Real) and 0 < seconds < math.inf):
            raise ValueError(f"seconds must be a positive number; got {seconds!r}")
        if not (isinstance(fps, Real) and 1 <= float(fps) <= _MOST_FPS):
            raise ValueError(f"fps must be a number from 1 to {_MOST_FPS}; got {fps!r}")
        check_size(self.size, self.scale)
        width_px, height_px = (round(side * self.scale) for side in self.size)
        check_target(self.path, (width_px, height_px))

    def steps(self, start_s: float, end_s: float) -> list[float]:
        """The time from each frame's forerunner to it. They add up to `k / fps` exactly."""
        if self.seconds is None and end_s > start_s:  # With the last keyframe.
            count = math.floor((end_s - start_s) * self.fps + 1e-6) + 1
        else:
            count = max(1, round((self.seconds or DEFAULT_SECONDS) * self.fps))
        times = [start_s + k / float(self.fps) for k in range(count)]
        return [now - before for before, now in zip([start_s, *times], times, strict=False)]

    def write(self, steps: list[float], draw: Callable[[float], bytes]) -> None:
        try:
            from tqdm import tqdm
        except ImportError:
            raise CommandError("recording needs tqdm: pip install tqdm av pillow") from None
        with tqdm(total=len(steps), desc=self.path.name, unit="frame") as bar:

            def pngs() -> Iterator[bytes]:
                for dt in steps:
                    yield draw(dt)
                    bar.update()

            write_frames(pngs(), self.path, float(self.fps))


def record_subject(
    subject: Subject, recording: Recording, params: Mapping[str, object]
) -> list[str]:
    """Returns what the page's panel would warn of."""
    size, scale = recording.size, recording.scale
    with visiting(subject, size=size, scale=scale, params={**_PARAMS, **params}) as visit:
        steps = recording.steps(*visit(lambda page: page.python(_CLOCK)))
        recording.write(steps, lambda dt: _draw(visit, dt))
        return visit(ScenePage.warnings)


def record_scene(
    scene: Scene,
    path: str | os.PathLike[str],
    seconds: float | None,
    fps: float,
    size: tuple[int, int],
    scale: float,
) -> None:
    """The callbacks run here, on the caller's thread, and the page is sent what they change."""
    recording = Recording(Path(path).expanduser(), seconds, fps, size, scale)
    recording.check()
    contents = contents_of(scene)
    with scene.atomic(), closing(Sender(contents)) as sender, tempfile.TemporaryDirectory() as name:
        script, packet = Path(name, "recorded.py"), Path(name, "packet")
        script.write_text(_STAND_IN)
        with visiting(Subject.named(script), size=size, scale=scale, params=_PARAMS) as visit:

            def draw(dt: float) -> bytes:
                if steps_here := contents.callbacks.follow_time:
                    scene.step(dt)
                if message := sender.take():
                    packet.write_bytes(pack(sender.encode(message)))
                    visit(lambda page: page.python(_RECEIVE))
                return _draw(visit, 0.0 if steps_here else dt)

            length = contents.length
            recording.write(recording.steps(scene.time, length.reach_s if length else 0), draw)
        if lost := left_behind(contents):
            warnings.warn(f"the video is drawn without {', or '.join(lost)}", stacklevel=_CALLER)


def _draw(visit: Visit, dt: float) -> bytes:
    drawn = visit(lambda page: page.page.evaluate(_DRAW, dt))
    if "message" in drawn:
        raise PageError(drawn["message"])
    return base64.b64decode(drawn["png"].partition(",")[2])
