"""Everything that can cross. To make a new thing travel through `show` and `save`, list it here.

A reader refuses a kind, field, column or part that it does not find here, so the names are part of
the file format: add to them, but never rename one or change its default.
"""

import copy
import datetime
import math
import uuid
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from manymesh.model.choice import ModelChoice
from manymesh.model.clips import Clip, Clips, SkinnedMesh
from manymesh.model.lettering import Lettering
from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import Problem
from manymesh.model.shapes import Lines, Points, Sphere
from manymesh.scene import effects
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents, Queued, Skipped
from manymesh.scene.feed import Aspect
from manymesh.scene.light import Light
from manymesh.scene.overlay.elements import Box, Pose, Stratum, Texts, TextStyle
from manymesh.scene.overlay.guides import GUIDES
from manymesh.scene.reasons import Reason
from manymesh.scene.scene import Scene
from manymesh.scene.sets.figures import ArrowSet, PointSet, SegmentSet, SphereSet
from manymesh.scene.sets.instances import InstanceSet
from manymesh.scene.sets.lines import LineSet
from manymesh.scene.sets.motion.animation import Animation
from manymesh.scene.sets.tooltips import TooltipBatch
from manymesh.wire.columns import checked_call
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.reflection import Fields, arguments_of, settings_of, unlike


class Kind(NamedTuple):
    """A class whose values cross as named fields."""

    cls: type
    names: Collection[str]
    fields_of: Callable[[Any], Fields]
    build: Callable[..., Any]  # From those fields, by keyword. It refuses bad ones.
    shared: bool = False  # Immutable, so it is sent once and then named by a number.


class ScenePart(NamedTuple):
    """Something of which a scene has one. It is sent whole when its aspect changes."""

    aspect: Aspect
    read: Callable[[Contents], Any]  # A file leaves it out if this is empty.
    write: Callable[[Contents, Any], None]


def by_arguments(cls: type, shared: bool = False) -> Kind:
    """For a dataclass, a NamedTuple, or any class that keeps each argument as an attribute."""
    defaults = arguments_of(cls)
    return Kind(cls, defaults, lambda value: unlike(value, defaults), cls, shared)


def _part_fields(part: Part) -> Fields:
    """Clips are large, so they cross only with the parts that play them."""
    fields = unlike(part, _PART)
    if part.skinned is not part.mesh:
        fields.pop("skinned", None)
    return fields


def _by_text(cls: type, to_text: Callable[[Any], str], from_text: Callable[[str], Any]) -> Kind:
    return Kind(cls, ["text"], lambda value: {"text": to_text(value)}, lambda text: from_text(text))


def _by_items(cls: type) -> Kind:
    return Kind(cls, ["items"], lambda value: {"items": [*value]}, lambda items: cls(items))


def _settings(blank: object, *left_out: str) -> Fields:
    return {name: getattr(blank, name) for name in settings_of(blank) if name not in left_out}


_PART = arguments_of(Part)
_CAMERA = {"up": "y", **_settings(Camera())}
_LIGHT = _settings(Light(), "version")
_EFFECTS = {name: check(arguments_of(Scene)[name], name) for name, check in effects.CHECKS.items()}


def _build_camera(**fields: Any) -> Camera:
    settings = _CAMERA | fields
    camera = Camera(settings.pop("up"))
    camera.look_at(settings.pop("target"), settings.pop("eye"))
    for name, value in settings.items():
        setattr(camera, name, value)
    return camera


def _write_camera(contents: Contents, camera: Any) -> None:
    if not isinstance(camera, Camera):
        raise ValueError(f"the camera cannot be {camera!r:.60}")
    contents.camera = camera


def _write_light(contents: Contents, fields: Fields) -> None:
    refuse_unknown("setting of the light", fields, _LIGHT)
    contents.light = Light(contents.camera.up)
    for name, value in (_LIGHT | fields).items():  # The time of day is first, as it sets the rest.
        if value is not None:
            setattr(contents.light, name, value)


def _write_effects(contents: Contents, fields: Fields) -> None:
    refuse_unknown("effect", fields, _EFFECTS)
    checked = {name: effects.CHECKS[name](value, name) for name, value in fields.items()}
    contents.effects = effects.Effects(**_EFFECTS | checked)


def _write_calls(contents: Contents, calls: list[Any]) -> None:
    contents.hold_calls([each if type(each) is Skipped else checked_call(each) for each in calls])


def _write_overlay(contents: Contents, strata: list[Stratum]) -> None:
    for element in (element for stratum in strata for element in stratum.elements):
        world = getattr(element, "world", None)
        if world is not None and world.shape != (len(element.strings), 3):  # type: ignore[union-attr]
            raise ValueError("a label needs one position for each text")
    contents.hold_overlay(strata)


def _write_guides(contents: Contents, guides: list[Any]) -> None:
    if not all(isinstance(each, GUIDES) for each in guides):
        raise ValueError(f"the guides cannot be {guides!r:.60}")
    contents.guides = tuple({each.slot: each for each in guides}.values())


# What a key may be made of, besides JSON's own values and bytes.
PLAIN_KINDS = [
    _by_items(tuple),
    _by_items(frozenset),
    _by_text(float, repr, float),  # Only those that JSON lacks, such as infinity.
    _by_text(datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    _by_text(datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    _by_text(uuid.UUID, str, uuid.UUID),
]

KINDS = [
    *PLAIN_KINDS,
    Kind(
        range,
        ["start", "stop", "step"],
        lambda value: unlike(value, {"start": math.nan, "stop": math.nan, "step": 1}),
        lambda start, stop, step=1: range(start, stop, step),
    ),
    _by_text(Reason, str, Reason),
    *(by_arguments(cls, shared=True) for cls in (Mesh, Texture, Lettering, Material, Model)),
    by_arguments(Part, shared=True)._replace(fields_of=_part_fields),
    by_arguments(ModelChoice, shared=True),
    *(by_arguments(cls, shared=True) for cls in (SkinnedMesh, Clips)),
    *map(by_arguments, (Clip, Animation)),
    *(by_arguments(cls, shared=True) for cls in (Points, Lines, Sphere)),
    *map(by_arguments, (Problem, Queued, Skipped)),
    *map(by_arguments, (Stratum, Box, Texts, TextStyle, Pose)),
    *map(by_arguments, GUIDES),
    by_arguments(TooltipBatch, shared=True),
    Kind(Camera, _CAMERA, lambda camera: unlike(camera, _CAMERA), _build_camera),
]

# Their columns cross by name, and their settings are the properties that have a setter.
SET_KINDS: list[type[InstanceSet]] = [
    InstanceSet,
    PointSet,
    SphereSet,
    LineSet,
    ArrowSet,
    SegmentSet,
]

SCENE_PARTS = {
    # A copy, since another thread may move it between the reading of its eye and of its target.
    "camera": ScenePart(Aspect.CAMERA, lambda contents: copy.copy(contents.camera), _write_camera),
    "light": ScenePart(Aspect.LIGHT, lambda contents: unlike(contents.light, _LIGHT), _write_light),
    "effects": ScenePart(
        Aspect.EFFECTS, lambda contents: unlike(contents.effects, _EFFECTS), _write_effects
    ),
    "calls": ScenePart(Aspect.QUEUED, lambda contents: [*contents.frame.calls], _write_calls),
    "guides": ScenePart(Aspect.GUIDES, lambda contents: [*contents.guides], _write_guides),
    "overlay": ScenePart(Aspect.OVERLAY, lambda contents: [*contents.frame.strata], _write_overlay),
}
