"""Which of our classes each name in wire/format.py stands for, and what a scene has one of."""

import copy
import datetime
import importlib
import re
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.model.choice import ModelChoice
from manymesh.model.clips import Clip, Clips, Morphs, SkinnedMesh
from manymesh.model.environment import Environment
from manymesh.model.lettering import Lettering
from manymesh.model.material import Material, Texture, TextureMap
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import Problem
from manymesh.model.rig import Joint, Link, Rig, Step
from manymesh.model.shapes import Lines, Points, Sphere
from manymesh.scene import effects
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents, Queued, Skipped
from manymesh.scene.cuts import Plane, set_planes
from manymesh.scene.feed import Aspect
from manymesh.scene.light import Light, environment_of
from manymesh.scene.overlay.elements import Box, Pose, Stratum, Texts, TextStyle
from manymesh.scene.overlay.guides import GUIDES, Axes, ColorBar, Grid, Legend, ScaleBar
from manymesh.scene.reasons import Reason
from manymesh.scene.sets.figures import ArrowSet, PointSet, SegmentSet, SphereSet
from manymesh.scene.sets.fleet import Fleet
from manymesh.scene.sets.instances import InstanceSet
from manymesh.scene.sets.lines import LineSet
from manymesh.scene.sets.motion.animation import Animation
from manymesh.scene.sets.surface.part import SurfacePart
from manymesh.scene.sets.surface.surface_set import SurfaceSet
from manymesh.wire.columns import checked_call, sealed_range
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import DEFAULTS, Fields
from manymesh.wire.migrations import TooltipBatch
from manymesh.wire.records import attributes_of, with_defaults

_FINER_THAN_DATETIME = re.compile(r"NaT|.*\.\d{7}")
_MOST_PARTS_OF_A_LIST = 20 * limits.PARTS


class Kind(NamedTuple):
    """A class whose values cross as named fields."""

    cls: type
    fields_of: Callable[[Any], Fields]
    build: Callable[..., Any]  # From all of its fields, by keyword. It refuses bad ones.
    shared: bool = False  # Immutable, so it is sent once and then named by a number.


class ScenePart(NamedTuple):
    """Something of which a scene has one. It is sent whole when its aspect changes."""

    aspect: Aspect
    read: Callable[[Contents], Any]  # A file leaves it out if this is empty.
    write: Callable[[Contents, Any], None]


def record(
    name: str,
    cls: type,
    build: Callable[..., Any] | None = None,
    /,
    *,
    shared: bool = False,
    **readers: Callable[[Any], Any],
) -> dict[str, Kind]:
    """For a class that takes its fields as arguments, and keeps them as attributes.

    Where Python's name or value is not the format's, give a `build` and a reader of that field.
    """

    def fields_of(value: Any) -> Fields:
        return {
            field: readers[field](value) if field in readers else getattr(value, field)
            for field in DEFAULTS[name]
        }

    return {name: Kind(cls, fields_of, build or cls, shared)}


def _datetime(text: str) -> Any:
    """pandas' timestamps are datetimes with nanoseconds, which Python's own would drop."""
    if not _FINER_THAN_DATETIME.match(text):
        return datetime.datetime.fromisoformat(text)
    try:
        return importlib.import_module("pandas").Timestamp(text)
    except ImportError:  # As in the page, which only shows a key.
        return text


def _model(**fields: Any) -> Model:
    if not isinstance(fields["rig"], Rig | None):
        raise ValueError(f"a model's rig cannot be {fields['rig']!r:.60}")
    return Model(**fields)


def _model_choice(models: list[Model], name: str) -> ModelChoice:
    """It lists its models' parts, and a few bytes can name one large model many times."""
    parts = sum(len(model.parts) for model in models)
    limits.check(str(name), parts, _MOST_PARTS_OF_A_LIST, "parts in a list of models")
    return ModelChoice(models, name)


def _material(**fields: Any) -> Material:
    if not isinstance(fields["depth_write"], int | None):
        raise ValueError(f"depth_write cannot be {fields['depth_write']!r:.60}")
    return Material(**fields)


def _camera(up: str, eye: Any, target: Any, **settings: Any) -> Camera:
    camera = Camera(up)
    camera.look_at(target, eye)
    for name, value in settings.items():
        setattr(camera, name, value)
    return camera


KINDS = {
    **record("tuple", tuple, lambda items: tuple(items), items=list),
    **record("frozenset", frozenset, lambda items: frozenset(items), items=list),
    **record("float", float, lambda text: float(text), text=repr),  # Those that JSON lacks.
    **record("datetime", datetime.datetime, _datetime, text=lambda each: each.isoformat()),
    **record("date", datetime.date, lambda text: datetime.date.fromisoformat(text), text=str),
    **record(
        "datetime64",
        np.datetime64,
        lambda text, unit: np.datetime64(text, unit),
        text=str,
        unit=lambda each: np.datetime_data(each.dtype)[0],
    ),
    **record("UUID", uuid.UUID, lambda text: uuid.UUID(text), text=str),
    **record("range", range, sealed_range),
    **record("Reason", Reason, lambda text: Reason(text), text=str),
    **record("Mesh", Mesh, shared=True),
    **record("SkinnedMesh", SkinnedMesh, shared=True),
    **record("Points", Points, shared=True),
    **record("Lines", Lines, shared=True),
    **record("Sphere", Sphere, shared=True),
    **record("Clips", Clips, shared=True),
    **record("Clip", Clip),
    **record("Morphs", Morphs),
    **record("Surface", SurfacePart, SurfacePart.of, shared=True),
    **record("Texture", Texture, shared=True),
    **record("TextureMap", TextureMap),
    **record("Environment", Environment, shared=True),
    **record("Lettering", Lettering, shared=True),
    **record("Material", Material, _material, shared=True, object_uniforms=lambda _: {}),
    # Clips are large, so they cross only with the parts that play them.
    **record("Part", Part, shared=True, skinned=lambda p: p.mesh if p.skinned is p.mesh else None),
    **record("Model", Model, _model, shared=True),
    **record("Rig", Rig, shared=True),
    **record("Joint", Joint),
    **record("Link", Link),
    **record("Step", Step),
    **record("ModelChoice", ModelChoice, _model_choice, shared=True),
    **record("Problem", Problem),
    **record("Animation", Animation),
    **record("TooltipBatch", TooltipBatch, shared=True),
    **record(
        "Queued", Queued, checked_call, name=lambda q: str(q.name), cull=lambda q: bool(q.cull)
    ),
    **record("Skipped", Skipped, name=lambda s: str(s.name), detail=lambda s: str(s.detail)),
    **record("Stratum", Stratum),
    **record("Box", Box),
    **record("Texts", Texts),
    **record("TextStyle", TextStyle),
    **record("Pose", Pose),
    **record("ColorBar", ColorBar),
    **record("Legend", Legend),
    **record("Axes", Axes),
    **record("Grid", Grid),
    **record("ScaleBar", ScaleBar),
    **record("Plane", Plane, Plane.of),
    **record("Camera", Camera, _camera),
}

SET_KINDS: dict[str, type[InstanceSet]] = {
    "InstanceSet": InstanceSet,
    "PointSet": PointSet,
    "SphereSet": SphereSet,
    "LineSet": LineSet,
    "ArrowSet": ArrowSet,
    "SegmentSet": SegmentSet,
    "Fleet": Fleet,
    "SurfaceSet": SurfaceSet,
}


def _listed(values: Any, classes: Any, what: str) -> list[Any]:
    if not (isinstance(values, list) and all(isinstance(each, classes) for each in values)):
        raise ValueError(f"the {what} cannot be {values!r:.60}")
    return values


def _write_camera(contents: Contents, camera: Any) -> None:
    (contents.camera,) = _listed([camera], Camera, "camera")


def _read_light(contents: Contents) -> Fields:
    fields = attributes_of("light", contents.light)
    if environment := environment_of(contents.light):
        fields["environment"] = environment
    return fields


def _write_light(contents: Contents, fields: Fields) -> None:
    contents.light = Light(contents.camera.up)
    fields = with_defaults("light", fields, "setting of the light")
    # Never a path, or a scene's file could have another file read.
    _listed([fields["environment"]], Environment | None, "environment")
    for name, value in fields.items():
        if value is not None:
            setattr(contents.light, name, value)


def _read_effects(contents: Contents) -> Fields:
    """One that the format does not name is off in older files, so it is written while it is on."""
    newer = {n: v for n, v in vars(contents.effects).items() if v and n not in DEFAULTS["effects"]}
    return attributes_of("effects", contents.effects) | newer


def _write_effects(contents: Contents, fields: Fields) -> None:
    refuse_unknown("effect", fields, effects.SETTINGS)
    off = dict.fromkeys(effects.SETTINGS, False)
    contents.effects = effects.checked(off | DEFAULTS["effects"] | fields)


def _write_calls(contents: Contents, calls: Any) -> None:
    contents.hold_calls(_listed(calls, (Queued, Skipped), "draw calls"))


def _write_overlay(contents: Contents, strata: Any) -> None:
    for stratum in _listed(strata, Stratum, "overlay"):
        for each in stratum.elements:
            if getattr(each, "world", None) is None:
                continue
            if each.world.shape != (len(each.strings), 3) or not np.isfinite(each.world).all():
                raise ValueError("a label needs one finite position for each text")
    contents.hold_overlay(strata)


def _write_guides(contents: Contents, guides: Any) -> None:
    by_slot = {each.slot: each for each in _listed(guides, GUIDES, "guides")}
    contents.guides = tuple(by_slot.values())


def _write_cuts(contents: Contents, planes: Any) -> None:
    set_planes(contents, _listed(planes, Plane, "cuts"))


SCENE_PARTS = {
    # A copy, since another thread may move it between the reading of its eye and of its target.
    "camera": ScenePart(Aspect.CAMERA, lambda contents: copy.copy(contents.camera), _write_camera),
    "light": ScenePart(Aspect.LIGHT, _read_light, _write_light),
    "effects": ScenePart(Aspect.EFFECTS, _read_effects, _write_effects),
    "calls": ScenePart(Aspect.QUEUED, lambda contents: [*contents.frame.calls], _write_calls),
    "guides": ScenePart(Aspect.GUIDES, lambda contents: [*contents.guides], _write_guides),
    "cuts": ScenePart(Aspect.CUTS, lambda contents: [*contents.planes], _write_cuts),
    "overlay": ScenePart(Aspect.OVERLAY, lambda contents: [*contents.frame.strata], _write_overlay),
}
