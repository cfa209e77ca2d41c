"""How a reader refuses what a later release has added."""

from collections.abc import Container, Iterable


class UnknownError(ValueError):
    """The data may be sound, but this release could not show it as it was meant."""

    def __init__(self, what: str, name: object) -> None:
        super().__init__(f"it uses the {what} {name!r:.60}, which needs a newer manymesh")


def refuse_unknown(what: str, names: Iterable[str], known: Container[str]) -> None:
    for name in names:
        if name not in known:
            raise UnknownError(what, name)
