"""The one path that every frame takes. A stage runs only if something that wakes it is due."""

from manymesh.render.due import (
    BOUNDS,
    CAMERA,
    DRAWS,
    EFFECTS,
    IMAGES,
    LIGHT,
    ORDER,
    OVERLAY,
    POSES,
    QUEUED,
    ROWS,
    SIZE,
    STRUCTURE,
    TABLE,
    TIME,
    VIEW,
)
from manymesh.render.frame import Frame
from manymesh.render.stages import Stages

# Each returns what it has made due for later stages. What it leaves for the next frame, such as
# rows beyond the budget, it raises in `frame.unfinished`.
SCHEDULE = (
    (Stages.sync, STRUCTURE),
    (Stages.queue, QUEUED),
    (Stages.aim, CAMERA | SIZE | EFFECTS | OVERLAY | ROWS),
    (Stages.animate, TIME | POSES),
    (Stages.upload, ROWS),
    (Stages.deform, TIME | POSES),
    (Stages.textures, IMAGES),
    (Stages.overlay, OVERLAY | SIZE | EFFECTS | LIGHT),
    (Stages.passes, EFFECTS | SIZE),
    (Stages.views, VIEW | LIGHT),
    (Stages.cull, BOUNDS),
    (Stages.encode, DRAWS),
    (Stages.sort, ORDER),
    (Stages.graph, TABLE),
)


def run(stages: Stages, frame: Frame) -> None:
    for stage, wakes_on in SCHEDULE:
        if frame.due & wakes_on:
            frame.due |= stage(stages, frame)
