"""The one path that every frame takes. A stage runs only if something that wakes it is due."""

from collections.abc import Callable, Sequence

from manymesh.render.due import (
    BOUNDS,
    CAMERA,
    DRAWS,
    EFFECTS,
    IMAGES,
    LEVELS,
    LIGHT,
    ORDER,
    OVERLAY,
    POSES,
    QUEUED,
    REST,
    ROWS,
    SIZE,
    STRUCTURE,
    TABLE,
    TIME,
    VIEW,
)
from manymesh.render.frame import Frame
from manymesh.render.stages import Stages

Stage = Callable[[Stages, Frame], int]

# Each returns what it has made due for later stages. What it leaves for the next frame, such as
# rows beyond the budget, it raises in `frame.unfinished`.
SETTLING = (Stages.passes, EFFECTS | SIZE), (Stages.rest, REST)
PREPARING = (
    (Stages.sync, STRUCTURE),
    (Stages.queue, QUEUED),
    (Stages.aim, CAMERA | SIZE | EFFECTS | OVERLAY | ROWS),
    (Stages.animate, TIME | POSES),
    (Stages.upload, ROWS),
    (Stages.deform, TIME | POSES),
    (Stages.textures, IMAGES),
    (Stages.levels, LEVELS),
    (Stages.overlay, OVERLAY | SIZE | EFFECTS | LIGHT),
    *SETTLING,
)
PLANNING = (
    (Stages.views, VIEW | LIGHT),
    (Stages.cull, BOUNDS),
    (Stages.encode, DRAWS),
)
DRAWING = (*PLANNING, (Stages.sort, ORDER), (Stages.graph, TABLE))
SCHEDULE = PREPARING + DRAWING


def run(stages: Stages, frame: Frame, part: Sequence[tuple[Stage, int]] = SCHEDULE) -> None:
    for stage, wakes_on in part:
        if frame.due & wakes_on:
            frame.due |= stage(stages, frame)
