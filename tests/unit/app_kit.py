"""A page's session on MockGL, with a recording shell."""

import gc

import pytest

from manymesh.app.address import Site
from manymesh.app.input import Input
from manymesh.app.session import Session
from manymesh.testing import MockGL

TRIANGLE = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"
SCRIPT = """
import numpy as np, manymesh as mm
p = mm.params(count=mm.Range(3, 0, 50), family=["a", "b"])
p2 = mm.params(member=[p.family + "1", p.family + "2"])
live = mm.live_params(shown=mm.Range(50, 0, 50))
scene = mm.Scene()
model = mm.load("one.obj")
row = scene.add(model, position=np.arange(p.count)[:, None] * [3, 0, 0], keys=range(p.count))
scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
events = []
scene.on_click(lambda hit: events.append(("click", hit and hit.key)))
scene.on_hover(lambda hit: events.append(("hover", hit and hit.key)))
scene.on_key(lambda key: events.append(key) or key == "ArrowUp")
@scene.on_frame
def step(t, dt):
    row.draw_limit = live.shown
"""


class App:
    """A session, its script, and the host that hears from it."""

    def __init__(self, folder, **site):
        self.folder, self.gl = folder, MockGL(size=(400, 200))
        self.error = self.notice = self.query = self.fragment = ""
        self.history = []
        (folder / "one.obj").write_text(TRIANGLE)
        self.edit("")
        self.session = Session(self.gl, Site(str(folder / "scene.py"), **site), self)
        self.session.resize(400, 200, 2.0)
        self.input = Input(self.session)

    def edit(self, more):
        (self.folder / "scene.py").write_text(SCRIPT + more)

    def __getattr__(self, name):
        return getattr(self.session.showing.run.module, name)

    def fail(self, title, message, details, *suspects):
        self.error, self.details, self.suspects = message, details, suspects

    def notify(self, message):
        self.notice = message

    def address(self, query, fragment, paused, how):
        self.query, self.fragment = query, fragment
        self.history += [query] * (how == "new")

    def size_canvas(self, *size_px):
        self.canvas_px = size_px

    def show_behind(self, *rgba):
        self.background = rgba

    def controls_changed(self):
        pass

    def redraw(self):
        pass


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setattr(gc, "collect", lambda: 0)  # Under pytest it would take most of the time.
    app = App(tmp_path.resolve())
    yield app
    app.session.close()
    assert not +app.gl.live_objects()
