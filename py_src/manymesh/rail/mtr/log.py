"""The problems of a pack, and the near names that their messages suggest."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain

from manymesh.formats.text import excerpt
from manymesh.model.problems import Problem, Severity

Report = Callable[[Severity, str], None]

UNUSED = " (nothing uses it)"  # Ends a message about what is harmless so far.
_LONGEST_NAME = 100
_VOTES = 300  # With _COMPARED, this makes a search cost the same however many names there are.
_COMPARED = 6


def _pieces(name: str) -> Iterable[str]:
    padded = f" {name} "
    return dict.fromkeys(padded[at : at + size] for size in (2, 3) for at in range(len(name) + 1))


class NearNames:
    """Finds the name that a misspelt one was meant to be, among those that share its letters."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_lower = {name[:_LONGEST_NAME].lower(): name for name in known}
        self._holders: dict[str, list[str]] = {}
        for name in self._by_lower:
            for piece in _pieces(name):
                self._holders.setdefault(piece, []).append(name)

    def nearest(self, word: str) -> str | None:
        from difflib import get_close_matches

        word = word[:_LONGEST_NAME].lower()
        rarest_first = sorted((self._holders.get(each, []) for each in _pieces(word)), key=len)
        votes = Counter(name for name, _ in zip(chain(*rarest_first), range(_VOTES), strict=False))
        likely = [name for name, _ in votes.most_common(_COMPARED)]
        close = get_close_matches(word, likely, n=1, cutoff=0.7)
        return self._by_lower[close[0]] if close else None

    def suggestion(self, word: str) -> str:
        """The tail of a message about an unknown name."""
        near = self.nearest(word)
        return "" if near is None else f"; did you mean {excerpt(near)}?"


class Log:
    """Problems in the order found, each once, however many cars share the file."""

    def __init__(self) -> None:
        self.problems: dict[Problem, None] = {}
        # By the collection's id, which holding on to it keeps from being used again.
        self._indexes: dict[int, tuple[Collection[str], NearNames]] = {}

    def add(self, severity: Severity, file: str, message: str) -> None:
        self.extend([Problem(severity, file, message)])

    def extend(self, problems: Iterable[Problem]) -> None:
        self.problems.update(dict.fromkeys(problems))

    def suggestion(self, word: str, known: Collection[str]) -> str:
        """`known` is indexed on first use, so pass the same object each time, and leave it be."""
        if id(known) not in self._indexes:
            self._indexes[id(known)] = known, NearNames(known)
        return self._indexes[id(known)][1].suggestion(word)
