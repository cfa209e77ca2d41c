"""Modules that move an instance or a vertex by the time. Each reads its poses from tables."""

from collections.abc import Iterable

from manymesh.gpu.module import Module

SKIN = Module("deform/skin.glsl", timed=True)


def keyframes(tracks: Iterable[str], has_directory: bool) -> tuple[Module, ...]:
    """A track is "position", "rotation", "scale" or "color"."""
    return (
        Module("deform/keyframes.glsl", timed=True),
        *[Module("deform/keyframe_directory.glsl")] * has_directory,
        *(
            Module(f"deform/keyframed_{name}.glsl", gives=(f"mm_{name}",))
            for name in sorted(tracks)
        ),
    )


def ride(posed: bool) -> tuple[Module, ...]:
    riding = Module("deform/ride.glsl", gives=("mm_linear", "mm_light"))
    return riding, *[Module("deform/ride_pose.glsl")] * posed
