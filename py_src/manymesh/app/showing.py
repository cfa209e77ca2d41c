"""One run of a script, with the renderer that draws it."""

from collections.abc import Mapping
from typing import Any

from manymesh.app.address import Target
from manymesh.app.script import ScriptRun
from manymesh.gl.state import CachedGL
from manymesh.render.renderer import Renderer
from manymesh.scene.scene import contents_of

_EFFECTS = ("shadows", "bloom", "msaa")
_NO_STATS = dict.fromkeys(
    ("draw_calls", "instances_drawn", "uploaded_bytes", "exempt_bytes", "pending"), 0
)


class Showing:
    """Each has its own renderer, so one that fails half way has harmed nothing on screen."""

    def __init__(self, target: Target, run: ScriptRun, gl: CachedGL) -> None:
        self.target, self.run, self.scene, self._gl = target, run, run.scene, gl
        self._contents = contents_of(self.scene)
        self.renderer = Renderer(gl, size=(1, 1))
        self.renderer.view_mode = run.page.requests.view_mode
        run.page.renderer = self.renderer
        # What applies when the address is silent.
        self.defaults = {name: getattr(self.scene, name) for name in _EFFECTS}
        self.defaults["budget"] = run.page.requests.budget or 0
        camera = self.scene.camera
        self.home = (tuple(camera.target), tuple(camera.eye), camera.placed)
        self._size_px = (1, 1)
        self._own_stats: Mapping[str, Any] = {}

    @property
    def draws_itself(self) -> bool:
        return self.run.page.requests.draw is not None

    def apply(self, settings: Mapping[str, Any]) -> None:
        """Takes on the given settings, and leaves the others as the script has them now."""
        for name, given in settings.items():
            value = self.defaults.get(name) if given is None else given
            if name in _EFFECTS:
                setattr(self.scene, name, value)
            elif name == "budget":
                self.renderer.upload_budget = value or None
            elif name in ("instancing", "culling"):
                setattr(self.renderer, name, value)

    def resize(self, size_px: tuple[int, int], pixel_ratio: float) -> None:
        self._size_px = self.renderer.size = size_px
        self.renderer.pixel_ratio = pixel_ratio

    def go_home(self) -> None:
        """Back to the script's own view; if it gave none, the next frame frames the scene."""
        target, eye, placed = self.home
        self.scene.camera.look_at(target, eye)
        self.scene.camera.placed = placed

    @property
    def has_fixed_steps(self) -> bool:
        return bool(self._contents.callbacks.fixed_steps)

    def idle(self, dt: float) -> bool:
        """Lets the time pass without a frame, if that would only repeat the last one."""
        contents, before = self._contents, self._contents.time
        if self.draws_itself or contents.callbacks.follow_time:
            return False
        contents.time += dt
        if self.renderer.needs_frame(self.scene):
            contents.time = before
            return False
        return True

    def frame(self, dt: float) -> bool:
        """Returns whether the picture still waits for images."""
        self.scene.step(dt)
        draw = self.run.page.requests.draw
        if draw is None:
            return self.renderer.render(self.scene).images_pending > 0
        try:
            if not self._gl.lost:
                self._own_stats = draw(self._gl.raw, *self._size_px) or {}
        finally:
            self._contents.end_frame()
        return False

    def stats(self) -> dict[str, Any]:
        if self.draws_itself or self.scene.stats is None:
            return {**_NO_STATS, **self._own_stats}
        from dataclasses import asdict

        return asdict(self.scene.stats)

    def dispose(self) -> None:
        self._gl.forget()
        self.renderer.dispose()
