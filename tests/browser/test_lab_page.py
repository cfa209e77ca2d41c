import pytest

from manymesh.gallery.lab.grid import FAULTS, STEPS
from manymesh.testing.pictures import pixels


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.open("lab", size=(240, 240))


def show(page, **values):
    """The picture, and the sections that the page is given."""
    for change in ({"step": "uniforms", "fault": "none", "count": 100} | values).items():
        page.page.evaluate("([name, value]) => manymesh.set(name, value)", change)
    assert page.step(0)["draw_calls"] == 1
    return page.screenshot(), page.python("import manymesh as mm; mm.page.sections")


def test_the_three_steps_give_one_picture(page, assert_picture):
    first, *others = (show(page, step=step)[0] for step in ("uniforms", "array", "matrix"))

    assert_picture(first, "lab")
    for picture in others:
        assert_picture(picture, first, tolerance=1, max_fraction=0)


@pytest.mark.parametrize(
    ("fault", "difference"),
    [
        ("no_divisor", "model[0] (location 2): divisor is 0"),
        ("first_column", "model[1] (location 3): divisor is 0"),
        ("wrong_offset", "model[3] (location 5): offset is 52"),
        ("transposed", "model[0] (location 2): first value is"),
        ("past_buffer", "color (location 1): buffer size is 5700"),
    ],
)
def test_a_fault_breaks_the_picture_and_undoing_it_restores_all(page, fault, difference):
    picture, sections = show(page, step="matrix")

    broken, report = show(page, step="matrix", fault=fault)

    assert (pixels(broken) != pixels(picture)).any(axis=2).mean() > 0.1
    assert (pixels(broken) != pixels(broken)[0, 0]).any(), "a blank picture teaches nothing"
    assert report["First difference"]["text"].startswith(difference)
    assert ("Read past a buffer" in report) == (fault == "past_buffer")
    assert show(page, step="matrix") == (picture, sections)


@pytest.mark.parametrize("step", STEPS)
def test_every_fault_shows_in_every_step_and_is_explained_above_the_calls(page, step):
    for fault in FAULTS.keys() - {"none"}:
        for count in 4, 100:
            healthy, _ = show(page, step=step, count=count)
            broken, report = show(page, step=step, fault=fault, count=count)

            changed = float((pixels(broken) != pixels(healthy)).any(axis=2).mean())
            assert changed > 0.02, (fault, count)
            assert list(report)[-2:] == ["Attributes", "GL calls of this frame"]


def test_a_wrong_offset_looks_as_the_manual_says_in_each_step(page):
    def drawn(step):
        picture = pixels(show(page, step=step, fault="wrong_offset")[0])
        return (picture != picture[0, 0]).any(axis=2)

    folded, row = drawn("array"), drawn("matrix")
    assert folded[:110].any() and not folded[130:].any()
    assert (row == row[::-1]).mean() > 0.99 and row[120, [0, -1]].all() and not row[:40].any()


def test_the_devices_own_uniform_limit_is_explained(page):
    limit = page.page.evaluate(
        "[...__driver.contexts].map((gl) => gl.getParameter(gl.MAX_VERTEX_UNIFORM_VECTORS))[0]"
    )

    _, sections = show(page, count=limit + 1)

    assert f"MAX_VERTEX_UNIFORM_VECTORS is {limit:,}" in sections["Uniform limit"]["text"]
    assert page.stats()["instances_drawn"] == limit - 8
