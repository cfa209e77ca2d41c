"""A set of the scene's, and what stands between its store and the replica."""

from typing import TYPE_CHECKING, Any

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
        deformers, motion = deformers_of(member, models[0].pivot), member.store.motion
        self.segments: Segments | None = None
        stores: list[Any] = [member.store]
        if deformers or (motion and motion.moves):
            from manymesh.render.sets.posed import Overlaid, Posed  # Most sets stand still.

            for deformer in deformers:
                stores.append(Overlaid(stores[-1], deformer.resting))
            if not deformers:
                stores.append(Posed(member.store, time))
        overlays = stores[1:]
        if "path" in member.store.fields:
            from manymesh.render.sets import segments  # Most scenes have no lines.

            self.segments = segments.Segments(stores[-1])
            stores.append(self.segments.store)
        number, pivot = member.store.number, models[0].pivot
        super().__init__(number, stores[-1], models, pivot, culling, deformers)
        self.overlays, self.is_posed = overlays, bool(overlays) and not deformers
        self._deformers, self._reads_data = deformers, False
        self.member, self._kind = member, motion.kinds_version if motion else 0
        listeners: list[Any] = [*overlays, *filter(None, [self.segments]), self]
        self.inlet, *others = listeners
        for store, listener in zip(stores[1:], others, strict=True):
            store.feed.add(listener)

    def follow_data(self) -> None:
        """From its first colouring or filter on, it has a deformer for them."""
        data = self.member.store.data
        if not self._reads_data and (data.coloring or data.filter):
            from manymesh.render.deform.columns import DataRules

            self._deformers.append(DataRules(data))  # The replica has the same list.
            self._reads_data = True

    @property
    def is_current(self) -> bool:
        """If not, its set moves in another way now."""
        motion = self.member.store.motion
        return bool(self._kind == (motion.kinds_version if motion else 0))

    @property
    def follows_time(self) -> bool:
        motion = self.member.store.motion
        return any(each.follows_time for each in self.deformers) or bool(
            motion and motion.follows_time
        )
