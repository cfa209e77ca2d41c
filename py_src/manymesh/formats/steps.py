"""Long reads are generators, so that a page can paint between their steps."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    label: str
    fraction: float


Steps = Generator[Progress, None, T]

watcher: Callable[[Progress], None] | None = None  # The page's progress bar.
on_heavy_work: Callable[[], None] | None = None


def note_heavy_work() -> None:
    """Tells the page that what follows may take seconds, even where it has no steps."""
    if on_heavy_work:
        on_heavy_work()


def tell(progress: Progress) -> None:
    """For a long loop that is no generator. The page may pause here."""
    if watcher is not None:
        watcher(progress)


def finish(steps: Steps[T]) -> T:
    """Runs the steps to their end, and gives their result."""
    while True:
        try:
            progress = next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        tell(progress)


def result_of(steps: Generator[object, None, T]) -> T:
    """The same, with no word of their progress."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            result: T = done.value
            return result


def within(steps: Steps[T], start: float, stop: float) -> Steps[T]:
    """The same steps, as the stretch from `start` to `stop` of a longer job."""
    while True:
        try:
            label, fraction = next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        yield Progress(label, start + (stop - start) * fraction)
