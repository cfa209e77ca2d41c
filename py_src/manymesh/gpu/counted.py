"""Shared GPU resources, each freed when its last user lets go."""

from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar


class Releasable(Protocol):
    def release(self) -> None: ...


Resource = TypeVar("Resource", bound=Releasable)


class Counted(Generic[Resource]):
    def __init__(self) -> None:
        self.by_key: dict[Hashable, Resource] = {}
        self._users: dict[Resource, tuple[Hashable, int]] = {}

    def take(self, key: Hashable, make: Callable[[], Resource]) -> Resource:
        if key not in self.by_key:
            self.by_key[key] = make()
        resource = self.by_key[key]
        self._users[resource] = key, self._users.get(resource, (key, 0))[1] + 1
        return resource

    def let_go(self, resource: Resource) -> bool:
        """Returns whether that freed it."""
        key, users = self._users.pop(resource)
        if users > 1:
            self._users[resource] = key, users - 1
        else:
            self.by_key.pop(key).release()
        return users == 1
