"""Runs the GLSL statements of a pass that a scene has added."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from manymesh.gpu.layout import float_type
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.target import TargetView
from manymesh.render.passes.fullscreen import destination, draw_triangle
from manymesh.render.passes.graph import GraphError, Handle
from manymesh.render.passes.run import PassRun


def draw_statements(
    run: PassRun,
    glsl: str,
    into: Handle | TargetView,
    blend: Literal["over", "add"] | None,
    given: Mapping[str, Any],
) -> None:
    step = run._step
    label = f"pass {step.name!r}"
    if blend not in (None, "over", "add"):
        raise ValueError(f"{label} has blend={blend!r}; choose from None, 'over' and 'add'")
    output = into if isinstance(into, TargetView) else run.view(into)
    drawn_into = output.target, output.first_level
    framebuffer = destination(run._shared, output)
    if output.target not in [
        run._targets.get(each.resource) for each in step.creates + step.writes
    ]:
        raise GraphError(f"{label} draws into a target that it neither creates nor writes")

    inputs = {name: _input(run, name, value) for name, value in given.items()}
    declarations = ""
    for name, value in inputs.items():
        if isinstance(value, TargetView):
            if any(
                (value.target, value.first_level + n) == drawn_into for n in range(value.levels)
            ):
                raise GraphError(
                    f"{label} reads {name!r} while it draws into it; create() another target"
                )
            declarations += f"uniform sampler2D {name};\n"
        else:
            declarations += f"uniform {float_type(len(value))} {name};\n"
    snippets = {"pass inputs": (f"the inputs of {label}", declarations), "pass body": (label, glsl)}
    program = run._shared.device.program("fullscreen.vert", "user_pass.frag", snippets=snippets)
    pipeline = Pipeline(program, blend=blend, depth_test=False, cull=False)
    draw_triangle(run._context.encoder, step.name, framebuffer, pipeline, inputs)


def _input(run: PassRun, name: str, value: Any) -> TargetView | tuple[float, ...]:
    if isinstance(value, Handle):
        return run.view(value)
    if isinstance(value, TargetView):
        return value
    numbers = np.atleast_1d(value)
    if numbers.dtype.kind not in "fiub" or numbers.shape not in ((1,), (2,), (3,), (4,)):
        raise ValueError(
            f"input {name!r} of pass {run._step.name!r} is {value!r}; "
            "give a handle, a view, or one to four numbers"
        )
    return tuple(numbers.astype(float).tolist())
