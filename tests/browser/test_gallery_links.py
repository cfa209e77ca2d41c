"""A paused link to any gallery scene shows what its sender saw. One page is sender and receiver."""

import numpy as np
import pytest
from app_scenes import ask, visit

from manymesh.gallery import SCENES

SMALL = {
    "railway": "trains=1&cars=2&shadows=0&bloom=0",
    "asteroids": "count=300",
    "cubes": "count=200&ripple=1",
    "grass": "count=300",
    "budget": "side=20",
    "city": "count=200&shadows=0",
    "crowd": "count=40&shadows=0",
    "fleet": "count=30&shadows=0",
    "survey": "count=3000&size_px=3",
    "world": "count=3000&shadows=0&speed=200",
}


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.open("lab", size=(240, 160))


def play(page, *seconds):
    """Frames of any length, as a slow or a fast device would draw them."""
    render = "mm.page.requests.draw or mm.page.renderer.render(scene)"
    ask(page, f"len([(scene.step(dt), {render}) for dt in {seconds}])")


def send_link(page):
    """The sender's picture and the receiver's."""
    page.page.evaluate("manymesh.pause()")
    page.step(0)
    sent, link = page.screenshot(), page.page.evaluate("location.search + location.hash")
    visit(page, link)
    page.step(0)
    return sent, page.screenshot(), link


@pytest.mark.parametrize("name", SCENES)
def test_the_picture_is_a_function_of_the_time_and_the_parameters(page, name, assert_picture):
    address = f"?scene={name}&paused=1&ui=0&{SMALL.get(name, '')}"
    visit(page, address)
    play(page, 3, 0.1, 1.9)
    page.step(6)
    page.step(0)  # As pausing does.
    played = page.screenshot()
    visit(page, address + "&t=5.1")
    # The renderer lets a level of detail lag, so a few trees may differ.
    assert_picture(page.screenshot(), played, max_fraction=0.01)


def test_the_railways_link_keeps_the_view_at_which_it_stopped_following(page):
    visit(page, f"?scene=railway&paused=1&ui=0&{SMALL['railway']}")
    start = ask(page, "scene.camera.eye.tolist()")
    play(page, 20)
    page.page.evaluate("manymesh.set('follow', false).then(manymesh.play)")
    eye = ask(page, "scene.camera.eye.tolist()")
    visit(page, page.page.evaluate("location.search + '&paused=1' + location.hash"))
    assert np.linalg.norm(np.subtract(eye, start)) > 50
    assert ask(page, "scene.camera.eye.tolist()") == pytest.approx(eye, abs=1e-3)


def test_a_steered_flight_goes_on_and_is_in_the_link(page, assert_picture):
    def flies_forwards():
        before = ask(page, "scene.camera.target.tolist()")
        play(page, 0.1)
        eye, target = np.array(ask(page, "scene.camera.state()[:2]"))
        moved, ahead = (
            each[::2] / np.hypot(*each[::2]) for each in (target - before, target - eye)
        )
        return moved @ ahead > 0.99

    visit(page, f"?scene=world&paused=1&ui=0&t=9&{SMALL['world']}")
    page.page.keyboard.down("a")
    play(page, 2, 2)
    page.page.keyboard.up("a")
    for change in ("time_of_day", 9), ("view_distance", 900), ("speed", 90):
        target = ask(page, "scene.camera.target.tolist()")
        page.page.evaluate("([name, value]) => manymesh.set(name, value)", change)
        page.step(0)
        assert ask(page, "scene.camera.target.tolist()") == pytest.approx(target, abs=0.2)
        assert flies_forwards()
    page.page.keyboard.press("Home")
    page.step(0)
    assert flies_forwards()

    page.page.keyboard.press("ArrowUp")
    sent, received, link = send_link(page)
    assert "heading=" in link and "#eye=" in link
    assert_picture(received, sent)
