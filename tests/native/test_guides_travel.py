"""Guides, tooltips and the projection, from a process to the page that watches it."""

import json

import pandas as pd
import trimesh
from live_kit import Shown

import manymesh as mm
from manymesh.scene.scene import contents_of


def test_a_watching_page_follows_guides_tooltips_and_the_projection():
    scene = mm.Scene()
    rows = pd.DataFrame({"name": ["Ada"], "born": pd.to_datetime(["1815-12-10"]), "age": [pd.NA]})
    box = scene.add(trimesh.creation.box(), tooltip=rows)
    legend = scene.legend({"box": "red"})
    shown = Shown(scene)
    page = shown.open()

    def under_the_pointer():
        with page.acting() as pointer:
            pointer.hover(200, 100)
            return json.loads(pointer.tooltip())[0]

    try:
        assert contents_of(page.scene).guides == (legend,)
        assert under_the_pointer() == "name: Ada\nborn: 1815-12-10"

        scene.remove(legend)
        box.tooltip, scene.camera.orthographic = "moved on", True
        shown.sync()
        assert contents_of(page.scene).guides == ()
        assert page.scene.camera.orthographic and under_the_pointer() == "moved on"
    finally:
        shown.close()
