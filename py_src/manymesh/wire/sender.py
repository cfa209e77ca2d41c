"""Follows a scene, and tells one reader what it lacks. The first message is the whole scene."""

from collections.abc import Callable
from typing import Any

from manymesh.scene.contents import Contents
from manymesh.scene.feed import Aspect, Change, SetAdded, SetChanged, SetRemoved, UniformsChanged
from manymesh.wire import kinds
from manymesh.wire.format import Fields
from manymesh.wire.sets import SetBacklog
from manymesh.wire.values import Encoded, Encoder


class Sender:
    """Where other threads edit the scene, call it within a `scene.editing.turn`."""

    def __init__(self, contents: Contents, on_change: Callable[[], object] = bool) -> None:
        self.encoder = Encoder()
        self._contents, self._on_change = contents, on_change
        self._aspects: set[Aspect] = set()
        self._backlogs: dict[int, SetBacklog] = {}  # Of the sets that the reader has.
        self._noted_sets: set[int] = set()
        self._noted_tables: set[int] = set()
        self._sent_time: float | None = None
        contents.poll()
        contents.follow(self)

    def note(self, change: Change) -> None:
        if isinstance(change, Aspect):
            self._aspects.add(change)
        elif isinstance(change, UniformsChanged):
            self._noted_tables.add(id(change.table))
        elif isinstance(change, SetRemoved) and change.number not in self._backlogs:
            self._noted_sets.discard(change.number)
        else:
            self._noted_sets.add(change.number)
            backlog = self._backlogs.get(change.number)
            if backlog and not isinstance(change, SetAdded | SetChanged | SetRemoved):
                backlog.note(change)
        self._on_change()

    def take(self) -> Fields:
        """What has changed since the last call, if anything. Encode it before the next edit."""
        contents = self._contents
        contents.poll()
        message = {
            name: part.read(contents)
            for name, part in kinds.SCENE_PARTS.items()
            if part.aspect in self._aspects
        }
        if contents.time != self._sent_time:
            message["time"] = self._sent_time = float(contents.time)
        lists = self._take_sets() | {
            "uniforms": self._take_uniforms(),
            "forget": self._take_ended(),
        }
        self._aspects = set()
        return message | {name: items for name, items in lists.items() if items}

    def encode(self, message: Fields) -> Encoded:
        return self.encoder.encode(message)

    def close(self) -> None:
        self._contents.feed.discard(self)
        self.encoder.close()

    def _take_sets(self) -> dict[str, list[Any]]:
        removed, changed = [], []
        noted, self._noted_sets = self._noted_sets, set()
        for number in sorted(noted):
            member = self._contents.members.get(number)
            if member is None:
                del self._backlogs[number]
                removed.append(number)
                continue
            if number not in self._backlogs:
                self._backlogs[number] = SetBacklog(member)
            if entries := self._backlogs[number].take():
                changed.append({"number": number, **entries})
        return {"removed_sets": removed, "sets": changed}

    def _take_uniforms(self) -> list[Any]:
        noted, self._noted_tables = self._noted_tables, set()
        tables = list(self.encoder.tables.values()) if noted else []
        return [[each, each.values()] for each in tables if id(each.table) in noted]

    def _take_ended(self) -> list[int]:
        ended = self.encoder.ended  # The collector may add to it at any moment.
        return [ended.pop() for _ in range(len(ended))]


def left_behind(contents: Contents) -> list[str]:
    """What a scene has that is code, and so is missing on the other side."""
    models = [model for member in contents.members.values() for model, _ in member.levels]
    models += [call.model for call in contents.queued]
    functions = any(each.object_uniforms for model in set(models) for each in model.materials)
    found = {
        "the passes from add_pass": contents.passes,
        "object_uniforms (every instance gets the value of the first)": functions,
    }
    return [what for what, present in found.items() if present]
