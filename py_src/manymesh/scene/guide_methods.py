"""A scene's calls for its guides. Most scenes have none, so they are imported on first use."""

from typing import TYPE_CHECKING, Any

from manymesh.scene.contents import Contents
from manymesh.scene.editing import one_edit

if TYPE_CHECKING:
    from manymesh.scene.overlay.guides import Guide


class GuideMethods:
    """Each call replaces the guide of its kind and label, and returns one for `remove`.

    `ticks` are values, or a dict of values and texts. `text_size` overrides the scene's.
    """

    _contents: Contents

    @property
    def guides(self) -> "tuple[Guide, ...]":
        """Those that it has, oldest first, and then the keys that come with `color_by`."""
        self._contents.follow_colorings()
        return self._contents.guides + self._contents.keys

    def colorbar(
        self,
        name: Any = "viridis",
        vmin: Any = None,
        vmax: Any = None,
        *,
        label: str = "",
        anchor: str = "right",
        ticks: Any = None,
        text_size: float | None = None,
    ) -> "Guide":
        """The key to `mm.colormap(values, name, vmin, vmax)`. It needs both limits."""
        from manymesh.scene.overlay.guides import ColorBar

        return self._put(
            ColorBar.of(name, vmin, vmax, ticks, label=label, anchor=anchor, text_size=text_size)
        )

    def legend(
        self,
        entries: Any,
        color: Any = None,
        *,
        label: str = "",
        anchor: str = "top-right",
        text_size: float | None = None,
    ) -> "Guide":
        """From a dict of names and colours, or a column of categories and each row's colour."""
        from manymesh.scene.overlay.guides import Legend

        return self._put(Legend.of(entries, color, label=label, anchor=anchor, text_size=text_size))

    def axes(
        self,
        labels: Any = ("x", "y", "z"),
        *,
        bounds: Any = None,
        ticks: Any = None,
        text_size: float | None = None,
    ) -> "Guide":
        """Ticks and labels along the edges of the scene's box, or of [min, max] `bounds`."""
        from manymesh.scene.overlay.guides import Axes

        return self._put(Axes(labels, bounds, ticks, text_size=text_size))

    def grid(self, spacing: float | None = None, *, level: float | None = None) -> "Guide":
        """Lines on the floor of the scene, or at that `level` along the up axis."""
        from manymesh.scene.overlay.guides import Grid

        return self._put(Grid(spacing, level))

    def scale_bar(
        self, unit: str = "", *, anchor: str = "bottom-left", text_size: float | None = None
    ) -> "Guide":
        """A round length. In perspective it says the distance at which it holds: the target's."""
        from manymesh.scene.overlay.guides import ScaleBar

        return self._put(ScaleBar(unit, anchor, text_size=text_size))

    @one_edit
    def _put(self, guide: "Guide") -> "Guide":
        by_slot = {each.slot: each for each in (*self._contents.guides, guide)}
        self._contents.guides = tuple(by_slot.values())
        return guide
