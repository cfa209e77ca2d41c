"""Deformers. To add one, write a `Deformer` in a module of this folder and list it here."""

from collections.abc import Callable
from importlib import import_module

from manymesh.model.transform import Array
from manymesh.render.deform.deformer import Deformer
from manymesh.scene.contents import Member

# A module is imported only for a set that may need it. Its `of` gives a deformer, or None.
DEFORMERS: dict[str, Callable[[Member], object]] = {
    ".keyframes": lambda member: member.store.motion and member.store.motion.animation,
    ".joints": lambda member: "link_poses" in member.store.fields,
}


def deformers_of(member: Member, pivot: Array | None) -> list[Deformer]:
    """`pivot` is the point that its model is drawn about, unless that is its origin."""
    paths = [path for path, may_apply in DEFORMERS.items() if may_apply(member)]
    return [*filter(None, (import_module(path, __name__).of(member, pivot) for path in paths))]
