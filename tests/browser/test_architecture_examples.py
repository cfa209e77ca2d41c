"""The field, the deformer and the effect that docs/architecture.md adds really work."""

import re
from pathlib import Path

import numpy as np
import pytest

from manymesh.testing.pictures import pixels

TEXT = (Path(__file__).resolve().parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
MODULES = re.findall(r"in `([\w/]+)\.py`:\n\n```py\n(.*?)```", TEXT, re.DOTALL)
FIELD, DEFORMER, EFFECT = re.findall(r"^Add `(.*?)` to `", TEXT, re.MULTILINE)

SCRIPT = f"""
import builtins, sys, types
import manymesh as mm
from manymesh.gallery.shapes import column
from manymesh.render.deform import DEFORMERS
from manymesh.scene.effects import Setting, _switch
from manymesh.scene.sets.fields import FIELDS

for path, code in {MODULES!r}:
    name = "manymesh." + path.replace("/", ".")
    sys.modules[name] = types.ModuleType(name)
    exec(code, vars(sys.modules[name]))
pulse = sys.modules["manymesh.scene.sets.fields.pulse"]
FIELDS["pulse"] = {FIELD}
DEFORMERS.update({{{DEFORMER}}})

class Scene(mm.Scene):
    {EFFECT}

builtins.scene = scene = Scene(background="#000020", shadows=True, msaa=0)
scene.camera.look_at((0, 0.5, 0), eye=(0, 2.5, 5))
scene.add(column(), position=(0, -0.1, 0), scale=(30, 0.1, 30))

def show(**fields):
    while scene.sets[1:]:
        scene.remove(scene.sets[-1])
    scene.add(column(), position=[(-2, 0, 0), (0, 0, 0), (2, 0, 0)], **fields)
builtins.show = show
"""


@pytest.fixture(scope="module")
def picture(module_pages):
    page = module_pages.script(SCRIPT, size=(240, 140))

    def after(code):
        page.python(code)
        page.step(0)
        return pixels(page.screenshot()).astype(int)

    return after


@pytest.mark.parametrize("color", ["red", (1, 0, 0, 0.5)])  # Posed by the shader, and by the CPU.
def test_instances_pulse_as_their_field_says(picture, color):
    still = picture(f"show(color={color!r}, scale=[[1], [0.75], [0.5]]); scene.seek(0)")
    at_rest = picture(f"show(color={color!r}, pulse=[0, 0.25, 0.5])")
    at_the_beat = picture(f"scene.seek({np.pi / 2})")

    assert (abs(at_the_beat - still).max(axis=2) > 8).mean() < 0.002
    assert (abs(at_rest - still).max(axis=2) > 8).mean() > 0.02


def test_the_picture_turns_sepia(picture):
    plain, sepia = picture("show(color='green')"), picture("scene.sepia = 1")
    picture("scene.sepia = 0")

    assert abs(sepia[..., :3] - plain[..., 1:2] * np.array([1, 0.9, 0.7])).max() <= 2
