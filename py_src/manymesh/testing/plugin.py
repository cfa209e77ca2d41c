"""pytest fixtures, which are available wherever manymesh is installed.

pytest imports this in every project, so everything heavy is imported by the fixture that uses it.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from manymesh import FrameStats, Renderer, Scene
    from manymesh.site.driver import Browser, ScenePage
    from manymesh.testing.pictures import Picture


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("manymesh").addoption(
        "--update-references",
        action="store_true",
        help="write the reference pictures that assert_picture finds missing or different",
    )
    parser.addini(
        "manymesh_output", "where assert_picture saves failed comparisons", default="tests/output"
    )


@pytest.fixture
def frame_stats() -> Iterator[Callable[..., FrameStats]]:
    """`frame_stats(scene, **renderer_options)` draws one frame on MockGL and returns its stats.

    A scene keeps its renderer through the test, so a later call counts only what changed.
    """
    from manymesh import Renderer
    from manymesh.testing import MockGL

    renderers: dict[int, tuple[Scene, Renderer]] = {}

    def render(scene: Scene, **options: Any) -> FrameStats:
        if id(scene) not in renderers:
            renderers[id(scene)] = scene, Renderer(MockGL(), **{"size": (640, 360), **options})
        renderer = renderers[id(scene)][1]
        for name, value in options.items():
            if not hasattr(renderer, name):
                raise TypeError(f"frame_stats got {name}=, which is not an option of Renderer")
            if getattr(renderer, name) != value:
                setattr(renderer, name, value)
        return renderer.render(scene)

    yield render
    for _, renderer in renderers.values():
        renderer.dispose()


@pytest.fixture(scope="session")
def manymesh_browser() -> Iterator[Browser]:
    from manymesh.site.driver import Browser

    with Browser() as browser:
        yield browser


@pytest.fixture
def open_scene(manymesh_browser: Browser) -> Iterator[Callable[..., ScenePage]]:
    """`open_scene(script_or_gallery_name, size=(w, h), **params)` returns the drawn page.

    The page is paused and shows the canvas alone. A GL error in it fails the test.
    """
    from manymesh.site.site import Site, Subject

    with contextlib.ExitStack() as pages:

        def open_(
            scene: str | Path, /, *, size: tuple[int, int] = (320, 180), **params: object
        ) -> ScenePage:
            query: Mapping[str, object] = {"paused": 1, "ui": 0, **params}
            page = manymesh_browser.open(Site(Subject.named(scene)), query, size=size)
            return pages.enter_context(page).ready()

        yield open_


@pytest.fixture
def assert_picture(request: pytest.FixtureRequest) -> Callable[..., None]:
    """`assert_picture(png, "name")` compares with references/name.png beside the test's file.

    The second argument may also be another picture. Takes `tolerance` and `max_fraction`.
    """
    from manymesh.testing.pictures import assert_same_picture, save

    output = request.config.rootpath / str(request.config.getini("manymesh_output"))
    updating = request.config.getoption("--update-references")

    def compare(actual: Picture, expected: str | Picture, **limits: Any) -> None:
        __tracebackhide__ = True
        if not isinstance(expected, str):
            save_as = output / re.sub(r"[^\w.]+", "-", request.node.name)
            assert_same_picture(actual, expected, save_as=save_as, **limits)
            return
        name = expected.removesuffix(".png")
        reference = request.path.parent / "references" / f"{name}.png"
        try:
            if not reference.exists():
                save(actual, output / f"{name}-actual.png")
                raise AssertionError(
                    f"there is no {reference}; look at {output / name}-actual.png, "
                    "and accept it with pytest --update-references"
                )
            assert_same_picture(actual, reference, save_as=output / name, **limits)
        except AssertionError:
            if not updating:
                raise
            save(actual, reference)

    return compare
