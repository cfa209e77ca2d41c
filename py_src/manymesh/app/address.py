"""What a page's address means: the settings that every scene has, and which script runs."""

import math
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from manymesh.gallery import DEFAULT_SCENE, SCENES
from manymesh.scene.effects import switches
from manymesh.scene.panels.params import PAGE_NAMES, Parameter, ParameterError, Parameters

Query = dict[str, str]


class _Ui(Parameter):
    expected = "0, 1, visitors or controls"

    def read(self, given: Any) -> Any:
        return given if given.lower() in ("visitors", "controls") else super().read(given)


# A default of None leaves the choice to the script.
SETTINGS = {
    each.name: each
    for each in (
        Parameter("t", "float", 0.0),
        Parameter("paused", "bool", False),
        _Ui("ui", "bool", True),
        Parameter("instancing", "bool", True),
        Parameter("culling", "bool", True),
        Parameter("budget", "int", None, 0, math.inf),
        *(Parameter(name, "bool", None) for name in switches()),
        Parameter("msaa", "int", None, 0, 32),
        Parameter("draw_budget", "int", None, 0, math.inf),
        Parameter("adapt", "bool", True),
        Parameter("target_mb", "int", 256, 0, math.inf),
    )
}
EFFECTS = (*switches(), "msaa")  # The scene's own settings, which the address overrides.
RENDERER_SETTINGS = (
    "instancing",
    "culling",
    *EFFECTS,
    "budget",
    "adapt",
    "target_mb",
)
_KEPT_BETWEEN_SCENES = ("paused", "ui", "instancing", "culling")
# What social sites, mailers and advertisers add to a link.
_TRACKER = re.compile(
    r"(?i)(utm|mtm|pk|mc|hsa|gad)_\w+|_(hs|g)\w+|\w+(clid|braid)|igsh(id)?|ref|si"
)


class Site(NamedTuple):
    """What `serve` or `export` was given."""

    script: str | None = None
    scene: str | None = None
    opened: str | None = None
    live: bool = False
    exported: bool = False
    is_software: bool = False  # The browser draws without a GPU.
    device_gib: float | None = None  # Its memory, where the browser tells that.
    watches: str | None = None  # The title of a scene in another process.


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


def read_settings(query: Mapping[str, str], declared: Collection[str]) -> dict[str, Any]:
    """Leaves out those whose names the script has `declared` for itself."""
    return {
        name: setting.read(query[name]) if name in query else setting.default
        for name, setting in SETTINGS.items()
        if name not in declared
    }


def unknown_notice(params: Parameters, site: Site) -> str:
    """A visitor can do nothing about what was added to a link, and hears only of a misspelling."""
    unknown = [
        name for name in params.unknown if name not in SETTINGS and not _TRACKER.fullmatch(name)
    ]
    if unknown and site.exported:
        from difflib import get_close_matches

        names = [*params.declared, *PAGE_NAMES, *SETTINGS]
        unknown = [name for name in unknown if get_close_matches(name.lower(), names, cutoff=0.75)]
    known = ", ".join(params.declared) or "none"
    notice = f"Unknown parameter ignored: {', '.join(unknown)}. This scene has: {known}."
    return notice if unknown else ""


def query_for_scene(query: Mapping[str, str], name: str) -> Query:
    """Another scene starts from its own defaults, since its parameters are not this one's."""
    kept = {key: query[key] for key in _KEPT_BETWEEN_SCENES if key in query}
    return {"scene": name, **kept} if name else kept


def find_target(site: Site, query: Mapping[str, str], opened: Path | None) -> Target:
    """A URL only ever picks among scripts that the site already has."""
    name = query.get("scene")
    if name is not None and name not in SCENES:
        raise ParameterError(f"scene must be one of {', '.join(SCENES)}; got {name!r}", "scene")
    if opened is None and site.opened and name in (None, "viewer"):
        opened = Path(site.opened)
    if opened is not None:
        return Target("viewer", SCENES["viewer"], opened)
    if name is None and site.watches:
        return Target("", Path(__file__).parent / "watching/script.py")
    if name is None and site.script:
        return Target("", Path(site.script))
    name = name or site.scene or DEFAULT_SCENE
    return Target(name, SCENES[name])
