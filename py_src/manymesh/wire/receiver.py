"""Applies a sender's messages to a scene, through the same checks as a user's edits."""

import numpy as np

from manymesh.model.color import parse_color
from manymesh.model.model import Model
from manymesh.scene.contents import Member
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.fields.checks import read_sizes
from manymesh.scene.sets.figures import FigureSet
from manymesh.scene.sets.instances import check_priority, key_list
from manymesh.scene.sets.models import check_levels
from manymesh.scene.sets.store import Store
from manymesh.wire import kinds, pieces
from manymesh.wire.columns import Repeats, checked_columns, checked_ids, run_of
from manymesh.wire.data import apply_data
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields
from manymesh.wire.motion import apply_motions
from manymesh.wire.records import with_defaults
from manymesh.wire.surface import apply_surface
from manymesh.wire.values import Decoder

_OF_A_MESSAGE = "time", "removed_sets", "sets", "uniforms", "forget"
_OF_A_SET = (
    "number",
    "new",
    "settings",
    "removed",
    "written",
    "added",
    "sample",
    "piece",
    "data",
    "surface",
    "next_id",
    "motion",
)
_OF_A_NEW_SET = "kind", "levels", "columns", "usual"
_OF_ROWS = "ids", "columns", "keys", "priority"


class Receiver:
    def __init__(self, scene: Scene, decoder: Decoder) -> None:
        self.scene, self.decoder = scene, decoder
        self.members: dict[int, Member] = {}  # By their sender's numbers.
        self._repeats: dict[int, Repeats] = {}  # Likewise.
        self._contents = contents_of(scene)
        self.clock_offset_s = 0.0  # By how much the scene's time is ahead of the sender's.

    def apply(self, message: Fields) -> None:
        """Takes what `decoder` made of a message."""
        refuse_unknown("part of a scene", message, {*kinds.SCENE_PARTS, *_OF_A_MESSAGE})
        for name, part in kinds.SCENE_PARTS.items():
            if name in message:
                part.write(self._contents, message[name])
        if "time" in message:
            self.scene.time = message["time"]
        for number in message.get("removed_sets", ()):
            self._contents.remove(self.members.pop(number).instances)
            del self._repeats[number]
        for entries in message.get("sets", ()):
            self._apply_to_set(entries)
        motions = {
            each["number"]: each["motion"] for each in message.get("sets", ()) if "motion" in each
        }
        apply_motions(motions, self.members)
        for table, values in message.get("uniforms", ()):
            table.clear()
            table.update(values)
        self.decoder.forget(message.get("forget", ()))

    def remove_sets(self) -> None:
        """Makes way for another sender's."""
        self.apply({"removed_sets": [*self.members]})

    def _apply_to_set(self, entries: Fields) -> None:
        refuse_unknown("part of a set", entries, _OF_A_SET)
        if "new" in entries:
            self.members[entries["number"]] = self._new_set(entries["new"])
            self._repeats[entries["number"]] = Repeats()
        instances, store, _ = member = self.members[entries["number"]]
        if "settings" in entries:
            given = with_defaults("settings", entries["settings"], "setting of a set")
            for name, value in given.items():
                setattr(instances, name, value)
        for ids in entries.get("removed", ()):
            store.remove(store.cells_of(checked_ids(ids)))  # The sender names their children too.
        for rows in entries.get("written", ()):
            ids = checked_ids(rows["ids"]) if "ids" in rows else store.ids
            columns, priority = _values(member, rows, len(ids))
            if "fade_from" in columns:  # A fade begins by the clock that plays it.
                columns["fade_from"] = columns["fade_from"] + np.array(
                    [0, 0, 0, self.clock_offset_s], "f4"
                )
            store.write(store.cells_of(ids), columns, priority)
        for rows in entries.get("added", ()):
            _append(member, rows, self._repeats[entries["number"]], entries.get("sample"))
        if "piece" in entries:
            pieces.apply_piece(store, entries["piece"])
        if "data" in entries:
            apply_data(store, entries["data"])
        if "surface" in entries:
            apply_surface(store.surface, entries["surface"])
        if not store.next_id <= (next_id := entries.get("next_id", store.next_id)) < 2**62:
            raise ValueError(f"a set's next id cannot be {next_id}")
        store.next_id = int(next_id)

    def _new_set(self, about: Fields) -> Member:
        refuse_unknown("part of a set", about, _OF_A_NEW_SET)
        refuse_unknown("kind of set", [about["kind"]], kinds.SET_KINDS)
        cls, given = kinds.SET_KINDS[about["kind"]], about["columns"]
        levels = check_levels(tuple((model, float(size_px)) for model, size_px in about["levels"]))
        if not all(isinstance(model, Model) for model, _ in levels):
            raise ValueError("each level of a set needs a model")
        columns = checked_columns({"position": np.zeros((0, 3)), **given}, 0)
        store = Store(self._contents.next_number, columns)
        finest = levels[0][0]
        more = {"usual": _checked_usual(cls, about["usual"])} if issubclass(cls, FigureSet) else {}
        instances = cls(store, finest, columns, None, finest.name, False, **more)
        member = Member(instances, store, levels)
        self._contents.add(member)
        return member


def _checked_usual(cls: type, given: Fields) -> Fields:
    usual = with_defaults("usual", given, "usual value")
    return {
        name: parse_color(each) if name == "color" else read_sizes(name, each).item()
        for name, each in usual.items()
        if each is not None and name in ("color", *vars(cls))
    }


def _values(member: Member, rows: Fields, count: int) -> tuple[Fields, int]:
    refuse_unknown("part of a set", rows, _OF_ROWS)
    columns = checked_columns(rows["columns"], count, member.store.widths)
    return columns, check_priority(rows.get("priority", 0))


def _append(member: Member, rows: Fields, repeats: Repeats, sample: Fields | None) -> None:
    store, run = member.store, run_of(rows["ids"])
    ids, count = checked_ids(run[:1] if run else rows["ids"]), len(rows["ids"])
    if not store.next_id <= ids[0] < 2**62 or np.any(ids[1:] <= ids[:-1]):
        raise ValueError("the ids of new instances must ascend")
    columns, priority = _values(member, rows, count)
    late = pieces.stand_ins(sample, store) if sample else {}
    columns = repeats.put_back(columns, store.fields.keys() - late.keys()) | late
    store.next_id = int(ids[0])
    cells = store.append(count, columns, priority, None if run else ids)
    if sample:
        pieces.apply_sample(store, sample)
    if "keys" in rows:
        if not (isinstance(rows["keys"], list) and len(rows["keys"]) == count):
            raise ValueError(f"{count:,} instances need a list of as many keys")
        # Two keys of the user's own class may have crossed as the same text.
        fresh = dict(zip(key_list(rows["keys"]), store.ids_of(cells).tolist(), strict=True))
        for key in fresh.keys() & {None} | fresh.keys() & store.id_of_key.keys():
            del fresh[key]
        store.add_keys(fresh)
