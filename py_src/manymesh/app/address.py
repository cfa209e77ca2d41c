"""What a page's address means: the settings that every scene has, and which script runs."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from manymesh.gallery import DEFAULT_SCENE, SCENES
from manymesh.scene.params import Parameter, ParameterError

Query = dict[str, str]

# A default of None leaves the choice to the script.
SETTINGS = {
    each.name: each
    for each in (
        Parameter("t", "float", 0.0),
        Parameter("paused", "bool", False),
        Parameter("ui", "bool", True),
        Parameter("instancing", "bool", True),
        Parameter("culling", "bool", True),
        Parameter("budget", "int", None, 0, math.inf),
        Parameter("shadows", "bool", None),
        Parameter("bloom", "bool", None),
        Parameter("msaa", "int", None, 0, 32),
    )
}
RENDERER_SETTINGS = ("instancing", "culling", "shadows", "bloom", "msaa", "budget")
_KEPT_BETWEEN_SCENES = ("paused", "ui", "instancing", "culling")


class Site(NamedTuple):
    """What `serve` or `export` was given."""

    script: str | None = None
    scene: str | None = None
    opened: str | None = None
    live: bool = False


class Target(NamedTuple):
    """What runs. `name` is a gallery name, or "" for the site's own script."""

    name: str
    script: Path
    opened: Path | None = None

    @property
    def title(self) -> str:
        return self.opened.name if self.opened else self.name or self.script.stem


def parse_query(text: str) -> Query:
    return dict(parse_qsl(text.removeprefix("?"), keep_blank_values=True))


def format_query(query: Mapping[str, str]) -> str:
    return urlencode(query, safe="/:,")


def read_settings(query: Mapping[str, str]) -> dict[str, Any]:
    return {
        name: setting.read(query[name]) if name in query else setting.default
        for name, setting in SETTINGS.items()
    }


def query_for_scene(query: Mapping[str, str], name: str) -> Query:
    """Another scene starts from its own defaults, since its parameters are not this one's."""
    kept = {key: query[key] for key in _KEPT_BETWEEN_SCENES if key in query}
    return {"scene": name, **kept} if name else kept


def find_target(site: Site, query: Mapping[str, str], opened: Path | None) -> Target:
    """A URL only ever picks among scripts that the site already has."""
    name = query.get("scene")
    if name is not None and name not in SCENES:
        raise ParameterError(f"scene must be one of {', '.join(SCENES)}; got {name!r}")
    if opened is None and site.opened and name in (None, "viewer"):
        opened = Path(site.opened)
    if opened is not None:
        return Target("viewer", SCENES["viewer"], opened)
    if name is None and site.script:
        return Target("", Path(site.script))
    name = name or site.scene or DEFAULT_SCENE
    return Target(name, SCENES[name])
