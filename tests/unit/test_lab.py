import numpy as np
import pytest

from manymesh.app.script import run_script
from manymesh.gallery import SCENES
from manymesh.testing import MockGL
from manymesh.testing.mock.gl import FetchError


class Bench:
    def __init__(self):
        self.gl, self.run = MockGL(), run_script(SCENES["lab"], {})
        self.gl.check_fetches = False
        self.sections = self.run.page.sections

    def show(self, **values):
        for name, value in values.items():
            self.run.params.set(name, value)
        self.gl.clear_log()
        self.run.page.requests.draw(self.gl, 640, 360)
        (draw,) = self.gl.draws
        return draw

    def text(self, title):
        return self.sections.get(title, {}).get("text")


@pytest.fixture
def lab():
    return Bench()


def test_three_steps_place_the_same_ten_by_ten_grid_in_one_call(lab):
    uniforms, array, matrix = (lab.show(step=step) for step in ("uniforms", "array", "matrix"))
    x, y = np.meshgrid(*[np.linspace(-0.9, 0.9, 10)] * 2)
    grid = pytest.approx(np.stack([x.ravel(), y.ravel()], axis=1), abs=1e-6)

    assert {(each.method, each.instances) for each in (uniforms, array, matrix)} == {
        ("drawArraysInstanced", 100)
    }
    assert uniforms.uniforms["offsets"][:100] == grid
    assert array.attribute("offset") == grid
    assert matrix.attribute("model")[:, :2, 3] == grid


def test_the_tables_show_the_state_and_the_calls(lab):
    lab.show(step="array")

    assert lab.sections["Attributes"]["rows"][2] == ["offset", "2", "2", "20", "0", "1", "2000"]
    calls = [line for (line,) in lab.sections["GL calls of this frame"]["rows"]]
    assert "vertexAttribPointer(2, 2, FLOAT, false, 20, 0)" in calls
    assert calls[-1] == "drawArraysInstanced(TRIANGLES, 0, 6, 100)"


def test_more_than_the_uniform_limit_is_explained(lab):
    assert lab.show(count=400).instances == 248
    assert "MAX_VERTEX_UNIFORM_VECTORS is 256" in lab.text("Uniform limit")

    assert lab.show(step="array").instances == 400
    assert lab.text("Uniform limit") is None


@pytest.mark.parametrize(
    ("step", "fault", "difference"),
    [
        ("array", "no_divisor", "offset (location 2): divisor is 0, and 1"),
        ("matrix", "no_divisor", "model[0] (location 2): divisor is 0, and 1"),
        ("matrix", "first_column", "model[1] (location 3): divisor is 0, and 1"),
        ("array", "wrong_offset", "offset (location 2): offset is 4, and 0"),
        ("matrix", "transposed", "model[0] (location 2): first value is (0.08, 0.0, 0.0, -0.9)"),
        ("array", "past_buffer", "color (location 1): buffer size is 1500, and 2000"),
        ("uniforms", "first_column", "model[1] (location 3): divisor is 0, and 1"),
    ],
)
def test_a_fault_names_its_first_difference_and_can_be_undone(lab, step, fault, difference):
    before, sections = lab.show(step=step), dict(lab.sections)

    lab.show(fault=fault)
    assert lab.text("First difference").startswith(difference)
    assert (lab.text("Read past a buffer") is not None) == (fault == "past_buffer")

    after = lab.show(fault="none")
    assert lab.sections == sections
    assert after.state == before.state
    for name in before.attributes:
        assert np.array_equal(after.attribute(name), before.attribute(name))


@pytest.mark.parametrize(
    ("fault", "count"), [("past_buffer", 100), ("past_buffer", 1), ("no_divisor", 5)]
)
def test_the_lab_finds_the_same_overruns_as_mockgl(lab, fault, count):
    lab.show(fault=fault, count=count)
    assert "getError() gives NO_ERROR" in lab.text("Read past a buffer")

    lab.gl.check_fetches = True
    with pytest.raises(FetchError):
        lab.show()


def test_the_lab_survives_a_lost_context_and_frees_its_objects(lab):
    lab.show(step="matrix")
    lab.gl.lose_context()
    lab.gl.restore_context()

    assert lab.show().instances == 100
    lab.run.page.cache["dispose"]()
    assert lab.gl.live_objects() == {}
