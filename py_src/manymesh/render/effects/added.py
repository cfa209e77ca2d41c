"""The passes that a scene adds with `add_pass`."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from manymesh.gpu.target import TargetView
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.fullscreen import draw_statements
from manymesh.render.effects.graph import GraphError, Handle, Pass
from manymesh.render.effects.plan import Needs, Plan
from manymesh.scene.scene import Scene


class AddedPasses(Effect):
    def aim(self, needs: Needs) -> None:
        needs.offscreen = True

    def after_meshes(self, plan: Plan) -> None:
        plan.apply_filter()
        builder = FrameBuilder(plan)
        for declare in plan.needs.passes:
            declare(builder)
            if not isinstance(builder.color, Handle):
                raise GraphError(
                    f"{getattr(declare, '__name__', declare)} set frame.color to "
                    f"{builder.color!r}; give it a handle from create() or write()"
                )
        for step in builder.added:
            step.is_volatile, step.run = True, step.run and partial(_run, step.run)
        plan.into = plan.into._replace(color=builder.color, depth=builder.depth)


class FrameBuilder:
    """What `scene.add_pass` callbacks get. Assign to `color` to replace the picture."""

    def __init__(self, plan: Plan) -> None:
        self.color = plan.readable(plan.into.color)  # sRGB, after tone mapping.
        self.depth = plan.readable(plan.into.depth)
        self.added: list[Pass] = []
        self._graph = plan.graph

    def add_pass(self, name: str, keep: bool = False) -> Pass:
        """A new pass. With `keep`, it runs even if nothing uses its output."""
        self.added.append(self._graph.add_pass(name, keep))
        return self.added[-1]


def _run(execute: Callable[["PassRun"], None], context: PassContext) -> None:
    execute(PassRun(**vars(context)))


class PassRun(PassContext):
    """Given to a pass's `execute` function."""

    @property
    def scene(self) -> Scene:
        return self.frame.scene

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
        step, targets = self.step, self.targets
        label = f"pass {step.name!r}"
        if blend not in (None, "over", "add"):
            raise ValueError(f"{label} has blend={blend!r}; choose from None, 'over' and 'add'")
        output = into if isinstance(into, TargetView) else self.view(into)
        framebuffer = self.into(output)
        if output.target not in [targets.get(each.resource) for each in step.creates + step.writes]:
            raise GraphError(f"{label} draws into a target that it neither creates nor writes")

        values = {name: self._input(name, value) for name, value in inputs.items()}
        for name, value in values.items():
            if (
                isinstance(value, TargetView)
                and value.target is output.target
                and 0 <= output.first_level - value.first_level < value.levels
            ):
                raise GraphError(
                    f"{label} reads {name!r} while it draws into it; create() another target"
                )
        draw_statements(self, glsl, framebuffer, values, blend=blend)

    def _input(self, name: str, value: Any) -> TargetView | tuple[float, ...]:
        if isinstance(value, Handle):
            return self.view(value)
        if isinstance(value, TargetView):
            return value
        numbers = np.atleast_1d(value)
        if numbers.dtype.kind not in "fiub" or numbers.shape not in ((1,), (2,), (3,), (4,)):
            raise ValueError(
                f"input {name!r} of pass {self.step.name!r} is {value!r}; "
                "give a handle, a view, or one to four numbers"
            )
        with np.errstate(over="ignore"):
            return tuple(numbers.astype(np.float32).tolist())
