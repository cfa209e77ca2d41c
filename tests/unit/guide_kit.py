"""A scene whose guides can be read as the overlay is told to draw them."""

import numpy as np
import pytest
from drawn import Rig, cube

import manymesh as mm
from manymesh.render.guides.layout import GuideLayout
from manymesh.render.view import View
from manymesh.scene.overlay.elements import Box, Texts

SIZE = 800, 500


def moved(element, x, y):
    if isinstance(element, Box):
        left, top, width, height = element.rect
        return element._replace(rect=(left + x, top + y, width, height))
    pose = element.pose
    return element._replace(pose=pose._replace(tx=pose.tx + x, ty=pose.ty + y))


class Chart(Rig):
    """A block of 100 by 60 by 20, framed automatically."""

    def __init__(self, monkeypatch):
        super().__init__(None, mm.Scene("white", up="z"), size=SIZE)
        self.camera = self.scene.camera
        self.block = self.scene.add(cube(), position=(50, 30, 10), scale=(100, 60, 20))
        lay_out = GuideLayout.lay_out

        def noting(layout, frame):
            axes, keys, self.grid = laid_out = lay_out(layout, frame)
            self.elements = axes + [
                moved(each, x, y) for key, x, y in keys for each in key.elements
            ]
            return laid_out

        monkeypatch.setattr(GuideLayout, "lay_out", noting)

    def plan(self):
        self.camera.orthographic = True
        self.camera.view("top")

    def words(self):
        """Each text, with where it is."""
        self.frame()
        texts = (each for each in self.elements if isinstance(each, Texts) and each.strings[0])
        return [(each.strings[0], each.pose.tx, each.pose.ty) for each in texts]

    def said(self):
        return [text for text, _, _ in self.words()]

    def boxes(self):
        self.frame()
        return [each for each in self.elements if isinstance(each, Box)]

    def on_canvas(self, *points):
        clip = View.of(self.camera, SIZE).to_clip(np.array(points, float))
        return (clip[:, :2] / clip[:, 3:] * (0.5, -0.5) + 0.5) * SIZE


@pytest.fixture
def chart(monkeypatch):
    return Chart(monkeypatch)


def with_everything(scene):
    scene.colorbar("turbo", -1, 1, label="Speed")
    scene.legend({"Home": "red", "Shop": (0, 0, 1)}, label="Use")
    scene.axes(("East", "North", "Up"))
    scene.grid()
    scene.scale_bar("m")
