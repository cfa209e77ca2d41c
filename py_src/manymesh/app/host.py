"""What a session asks of the page. web/player.js answers."""

from typing import Protocol


class Host(Protocol):
    def fail(self, title: str, message: str, details: str, *suspects: str) -> None:
        """Shows an error, or takes it away if it is empty. It may offer to drop the suspects."""

    def notify(self, message: str) -> None: ...

    def address(self, query: str, fragment: str, paused: bool, how: str) -> None:
        """`how` is "new" for a step in the history, "now", or "soon" while changes keep coming."""

    def controls_changed(self) -> None:
        """Not by the user's hand."""

    def size_canvas(self, width_px: int, height_px: int) -> None: ...

    def show_behind(self, red: float, green: float, blue: float, alpha: float) -> None:
        """Hears of the scene's background, which may be clear."""

    def redraw(self) -> None:
        """Asks for a frame soon, even when paused."""
