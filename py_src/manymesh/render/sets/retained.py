"""A set of the scene's, and what stands between its store and the replica."""

import math
from typing import TYPE_CHECKING, Any

from manymesh.model.detail import fewest_copies
from manymesh.render.assets.registry import PreparedModel
from manymesh.render.deform import deformers_of
from manymesh.render.sets.set import RenderSet
from manymesh.scene.contents import Member

if TYPE_CHECKING:
    from manymesh.render.sets.segments import Segments


class RetainedSet(RenderSet):
    member: Member

    def __init__(
        self, member: Member, models: list[PreparedModel], time: float, culling: bool
    ) -> None:
        # A surface's own deformer belongs to its part, so it lasts only as long as that does.
        surface: Any = member.store.surface and models[0].parts[0].deformer
        pivot = surface.seat(models[0].pivot) if surface else models[0].pivot
        deformers, motion = deformers_of(member, pivot), member.store.motion
        self.surface = surface
        self.segments: Segments | None = None
        stores: list[Any] = [member.store]
        movers = [each for each in deformers if each.moves_instances]
        if movers or (motion and motion.moves):
            from manymesh.render.sets.posed import Overlaid, Posed  # Most sets stand still.

            for deformer in movers:
                stores.append(Overlaid(stores[-1], deformer.resting))
            if not movers:
                stores.append(Posed(member.store, time))
        overlays = stores[1:]
        if "path" in member.store.fields:
            from manymesh.render.sets import segments  # Most scenes have no lines.

            self.segments = segments.Segments(stores[-1])
            stores.append(self.segments.store)
        number = member.store.number
        deformers += [surface] if surface else []
        simplify_from = _simplify_from(member, models)
        super().__init__(number, stores[-1], models, pivot, culling, deformers, simplify_from)
        self.overlays, self.is_posed = overlays, bool(overlays) and not movers
        self._deformers, self.reads_data = deformers, False
        self.member, self._kind = member, motion.kinds_version if motion else 0
        listeners: list[Any] = [*overlays, *filter(None, [self.segments]), self]
        self.inlet, *others = listeners
        for store, listener in zip(stores[1:], others, strict=True):
            store.feed.add(listener)

    def forget_detail(self) -> None:
        """For when its models or its settings may be others. A model keeps its ladder."""
        self.detail, self.simplify_from = None, _simplify_from(self.member, self.models)
        self.upkeep.has_levels = len(self.models) > 1

    def follow_data(self) -> None:
        """From its first colouring or filter on, it has a deformer for them."""
        data = self.member.store.data
        if not self.reads_data and (data.coloring or data.filter):
            from manymesh.render.deform.columns import DataRules

            self._deformers.append(DataRules(data))  # The replica has the same list.
            self.reads_data = True

    @property
    def is_current(self) -> bool:
        """If not, its set moves in another way now."""
        motion = self.member.store.motion
        if self.surface and not (self.models and self.surface.is_seated):
            return False
        return bool(self._kind == (motion.kinds_version if motion else 0))

    @property
    def follows_time(self) -> bool:
        motion = self.member.store.motion
        return any(each.follows_time for each in self.deformers) or bool(
            motion and motion.follows_time
        )


def _simplify_from(member: Member, models: list[PreparedModel]) -> float:
    is_automatic = member.instances.auto_lod and len(models) == 1
    return fewest_copies(models[0].simplifiable) if is_automatic else math.inf
