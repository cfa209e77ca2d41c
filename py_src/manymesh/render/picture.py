"""What one camera shows: its effects, its viewpoints, and the recordings of its passes."""

from typing import TYPE_CHECKING, Any

from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_pool import TargetPool
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect, effect_named
from manymesh.render.effects.graph import FrameGraph, GraphError, Pass, Resource
from manymesh.render.effects.meshes import declare_passes
from manymesh.render.effects.plan import Needs, Plan
from manymesh.render.frame import Frame, Output
from manymesh.render.shading.variant import COLOR, Style
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera
from manymesh.scene.effects import SETTINGS

if TYPE_CHECKING:
    from manymesh.gpu.target import Target

_ADDED_PASSES = ".added.AddedPasses"
_ENVIRONMENT = ".environment.EnvironmentLight"


class Picture:
    """The main one, or an inset of the overlay. A frame calls `aim`, `look` and `record`, in that
    order, and each does nothing that it has done already."""

    def __init__(self, device: Device, pool: TargetPool, is_inset: bool) -> None:
        self.compiles = 0
        self.graph = FrameGraph().compile()
        self.notes: list[str] = []  # Why an effect is less than was asked for.
        self.viewpoints: list[Viewpoint] = []  # The camera's, then those of the effects.
        self.is_volatile = False  # It has passes to record in every frame.
        self.gathers = False  # One of its effects does.
        self.may_gather = not is_inset  # Else its effects make do with one frame.
        self.is_private = False  # It is drawn off screen, into targets that nothing else uses.
        self._device, self._pool, self._is_inset = device, pool, is_inset
        self._effects: dict[str, Effect] = {}
        self._size_px = 0, 0
        self._aimed_for: object = None
        self._declared_for: object = None
        self._recorded_for: object = None
        self._looks: list[object] = []
        self._targets: dict[Resource, Target] = {}
        self._recordings: dict[Pass, tuple[Recording, Recording]] = {}  # Each with its ending.
        self.recordings: list[Recording] = []

    def aim(self, frame: Frame, size_px: tuple[int, int]) -> None:
        """Settles the passes, for the scene's settings, guides and passes, and the options."""
        contents, options, is_inset = frame.contents, frame.options, self._is_inset
        guides, passes = ((), ()) if is_inset else (contents.guides, (*contents.passes,))
        is_surrounded = contents.light.environment is not None
        settings = contents.effects, options, is_surrounded, self.is_private
        wanted = settings, guides, passes, size_px, frame.cuts
        if wanted == self._aimed_for:
            return
        switched = {name: each.effect for name, each in SETTINGS.items() if each.effect}
        names_off = [name for name in switched if not getattr(contents.effects, name)]
        paths = [path for name, path in switched.items() if name not in names_off]
        paths += [_ENVIRONMENT] * is_surrounded
        paths += [guide.effect for guide in guides if guide.effect]
        self._keep_effects([*paths, _ADDED_PASSES] if passes else paths)
        self.gathers = any(effect.gathers for effect in self._effects.values())
        shared = options.shared and not is_inset
        needs = Needs(
            size_px, contents.effects.msaa, passes, is_inset, shared, is_inset or self.is_private
        )
        needs.gathers = self.gathers and self.may_gather
        shape = (
            [(effect, effect.aim(needs)) for effect in self._effects.values()],
            needs,
            self.is_private,
        )
        if shape != self._declared_for:
            self._declare(needs, names_off)
            self._declared_for = shape
        modules = tuple(each for effect in self._effects.values() for each in effect.modules)
        style = Style(
            modules,
            options.view_mode,
            options.instancing,
            COLOR,
            self._plan.multisampled,
            frame.cuts,
        )
        if not self.viewpoints or self.viewpoints[0].style != style:
            for viewpoint in self.viewpoints[:1]:
                viewpoint.release()
            self.viewpoints = [Viewpoint(self._device, style)]
        self.viewpoints[0].samples = self._plan.samples
        self._aimed_for, self._size_px, self._looks = wanted, size_px, []
        del self.viewpoints[1:]

    def look(self, frame: Frame, camera: Camera, view: View) -> bool:
        """Gives each viewpoint its view, and has the effects follow the camera, the light and the
        scene's bounds. Returns whether `record` is due, in which case `viewpoints` may differ."""
        main, effects = self.viewpoints[0], self._effects.values()
        main.view = view
        if not effects:
            return False
        looks = [effect.look(frame, camera, view) for effect in effects]
        if looks == self._looks:
            return False
        self.viewpoints = [main, *(each for effect in effects for each in effect.viewpoints)]
        for each in self.viewpoints[1:]:  # So that a surface and its shadow have one shape.
            each.leader = main
        self._looks = looks
        return True

    def record(self, frame: Frame, output: Output) -> list[Recording]:
        """The passes in order. They point at the viewpoints' draws, so they outlast most edits."""
        settings, main, order = frame.contents.effects, self.viewpoints[0], self.graph.order
        sizes = output, self._size_px  # A draft's may be less than its output's.
        source = self.compiles, settings, self._looks, main, sizes, frame.rehearsal
        outdated = source != self._recorded_for
        if not (outdated or self.is_volatile):
            return self.recordings
        self._recorded_for = None
        if outdated:
            self._lease()
        old, new = self._recordings, dict[Pass, tuple[Recording, Recording]]()
        try:
            for step in order:
                if outdated or step.is_volatile:
                    new[step] = Recording(), Recording() if outdated else old[step][1]
                    easel = self._device, self._pool, new[step][0]
                    assert step.run
                    step.run(PassContext(*easel, step, frame, main, output, self._targets))
        finally:
            # Only now, so that a program which both have is not compiled again.
            for step in [*old] if outdated else new:
                self._device.let_go(old.pop(step)[0])
            old |= new
        for place, step in enumerate(order if outdated else ()):
            self._end(place, step, new[step][1])
        self.recordings = [each for step in order for each in old[step]]
        self._recorded_for = source
        return self.recordings

    def record_again(self) -> None:
        """For when the last recordings were not replayed to their end."""
        self._recorded_for = None

    def describe(self) -> dict[str, Any]:
        return self.graph.describe(self._size_px)

    def forget_draws(self) -> None:
        """For when what they refer to has been replaced, or a frame has failed half way."""
        for viewpoint in self.viewpoints[:1]:
            viewpoint.release()
        for effect in self._effects.values():
            effect.forget_draws()
        self.viewpoints, self._aimed_for = [], None

    def release(self) -> None:
        self.forget_draws()
        self._keep_effects([])
        self._pool.let_go(self)
        for recording in self.recordings:
            self._device.let_go(recording)

    def _keep_effects(self, paths: list[str]) -> None:
        for path in [each for each in self._effects if each not in paths]:
            self._effects.pop(path).release()
        for path in paths:
            if path not in self._effects:
                self._effects[path] = effect_named(path, self._device)
        self._effects = {path: self._effects[path] for path in paths}

    def _declare(self, needs: Needs, names_off: list[str]) -> None:
        plan = Plan(needs, self._device.gl)
        declare_passes(plan, self._effects.values())
        for name in names_off:  # So that a diagram shows them, and a pass may require them.
            if name not in plan.graph.passes:
                plan.graph.add_pass(name).execute(lambda context: None)
        graph = plan.graph.compile()
        for step in graph.order:
            if step.run is None:
                raise GraphError(f"pass {step.name!r} has no commands; give it some with @execute")
        self.graph, self.notes, self._plan = graph, plan.notes, plan
        self.is_volatile = any(step.is_volatile for step in graph.order)
        self.compiles += 1

    def _lease(self) -> None:
        lifetimes = self.graph.lifetimes.items()
        places = {each: life.storage for each, life in lifetimes if life.storage is not None}
        specs = [spec.sized(self._size_px) for spec in self.graph.storage]
        kept = [place for resource, place in places.items() if resource.kept or self.is_private]
        storage = self._pool.lease(self, specs, private=kept)
        self._targets = {resource: storage[place] for resource, place in places.items()}

    def _end(self, place: int, step: Pass, ending: Recording) -> None:
        """Gives up the depths and the samples that this pass is the last to use."""
        spent = [
            target
            for resource, target in self._targets.items()
            if self.graph.lifetimes[resource].last == place
            and (target.is_depth or target.spec.samples)
            and not resource.kept
        ]
        # A pass into the screen leaves it bound, for whoever reads the picture back.
        if spent and all(handle.resource.spec for handle in step.writes):
            self._pool.invalidate(self, ending, spent)
