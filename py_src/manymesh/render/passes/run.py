"""What a pass that a scene has added can reach while it runs."""

from typing import Any, Literal

import numpy as np

from manymesh.gpu.layout import float_type
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.target import TargetView
from manymesh.render.passes.context import PassContext
from manymesh.render.passes.fullscreen import destination, draw_triangle
from manymesh.render.passes.graph import GraphError, Handle
from manymesh.scene.scene import Scene


class PassRun:
    """Given to a pass's `execute` function. It reaches only the targets that the pass declared."""

    def __init__(self, context: PassContext, scene: Scene) -> None:
        self.scene = scene
        self._context = context

    def view(self, handle: Handle, first_level: int = 0, levels: int | None = None) -> TargetView:
        """Some mip levels of a declared target; by default, all. Valid for this frame."""
        return self._context.view(handle, first_level, levels)

    def fullscreen(
        self,
        glsl: str,
        /,
        into: Handle | TargetView,
        blend: Literal["over", "add"] | None = None,
        **inputs: Any,
    ) -> None:
        """Runs GLSL statements for each pixel of `into`. They read `uv` and set `vec4 color`.

        Each of `inputs` is declared by its name: a handle or a view as a sampler2D, and one to
        four numbers as a float or a vector.
        """
        step, easel, targets = self._context.step, self._context.easel, self._context.targets
        label = f"pass {step.name!r}"
        if blend not in (None, "over", "add"):
            raise ValueError(f"{label} has blend={blend!r}; choose from None, 'over' and 'add'")
        output = into if isinstance(into, TargetView) else self.view(into)
        framebuffer = destination(easel, output)
        if output.target not in [targets.get(each.resource) for each in step.creates + step.writes]:
            raise GraphError(f"{label} draws into a target that it neither creates nor writes")

        values = {name: self._input(name, value) for name, value in inputs.items()}
        declarations = ""
        for name, value in values.items():
            if not isinstance(value, TargetView):
                declarations += f"uniform {float_type(len(value))} {name};\n"
            elif (
                value.target is output.target
                and 0 <= output.first_level - value.first_level < value.levels
            ):
                raise GraphError(
                    f"{label} reads {name!r} while it draws into it; create() another target"
                )
            else:
                declarations += f"uniform sampler2D {name};\n"
        snippets = {
            "pass inputs": (f"the inputs of {label}", declarations),
            "pass body": (label, glsl),
        }
        program = easel.device.program(
            "fullscreen.vert", "user_pass.frag", snippets=snippets, holder=easel.recording
        )
        pipeline = Pipeline(program, blend=blend, depth_test=False, cull=False)
        draw_triangle(easel, framebuffer, pipeline, values)

    def _input(self, name: str, value: Any) -> TargetView | tuple[float, ...]:
        if isinstance(value, Handle):
            return self.view(value)
        if isinstance(value, TargetView):
            return value
        numbers = np.atleast_1d(value)
        if numbers.dtype.kind not in "fiub" or numbers.shape not in ((1,), (2,), (3,), (4,)):
            raise ValueError(
                f"input {name!r} of pass {self._context.step.name!r} is {value!r}; "
                "give a handle, a view, or one to four numbers"
            )
        with np.errstate(over="ignore"):
            return tuple(numbers.astype(np.float32).tolist())
