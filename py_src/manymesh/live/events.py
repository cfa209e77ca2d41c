"""What a page may say: one JSON list, of a name and its values. Anything else is refused."""

import json
import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from manymesh.scene.contents import Contents
from manymesh.scene.scene import Hit

MAX_EVENT_BYTES = 1 << 16
_MOST_KEYS_DOWN = 64
_BASE64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")

Check = Callable[[Any], bool]


class Event(NamedTuple):
    name: str
    values: list[Any]


def _is_text(value: Any) -> bool:
    return type(value) is str


def _is_base64(value: Any) -> bool:
    return _is_text(value) and not len(value) % 4 and bool(_BASE64.fullmatch(value))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**62


def _is_seconds(value: Any) -> bool:
    return _is_number(value) and 0 <= value <= 3600


def _list_of(check: Check, least: int, most: int) -> Check:
    return lambda v: type(v) is list and least <= len(v) <= most and all(map(check, v))


_is_point, _is_quaternion = _list_of(_is_number, 3, 3), _list_of(_is_number, 4, 4)

_OF_A_HIT: dict[str, Check] = {
    "set": lambda value: value is None or _is_count(value),
    "id": lambda value: value is None or _is_count(value),
    "key": _is_text,  # Its text, by which a queued instance's own key is found again.
    "index": _is_count,
    "name": _is_text,
    "group": _is_text,
    "point": _is_point,
    "distance": _is_number,
}


def _is_spot(value: Any) -> bool:
    """On a surface: a face, the shares of its corners, and the page's time."""
    checks = _is_count, _list_of(_is_number, 3, 4), _is_number
    return type(value) is list and all(ok(v) for ok, v in zip(checks, value, strict=True))


def _is_hit(value: Any) -> bool:
    if type(value) is not dict or value.keys() - {"spot"} != _OF_A_HIT.keys():
        return value is None
    is_spot = "spot" not in value or _is_spot(value["spot"])
    return is_spot and all(check(value[name]) for name, check in _OF_A_HIT.items())


def _is_instance(value: Any) -> bool:
    return value is not None and _is_hit(value) and None not in (value["set"], value["id"])


_VALUES: dict[str, tuple[Check, ...]] = {
    "ready": (),  # For another packet.
    "frame": (_is_seconds,),  # It has played for so long, and wants the frame callbacks run.
    "step": (_is_seconds,),  # The same, from a paused page that is stepped by hand.
    "seek": (_is_number,),  # Its timeline has jumped to this time.
    "click": (_is_hit,),
    "hover": (_is_hit,),
    # A dragged instance, with its position, and its rotation if the drag turns it.
    "drag": (_is_instance, _is_point, lambda value: value is None or _is_quaternion(value)),
    "drop": (_is_instance, _is_count),  # The drag's number, which the host sends back.
    "selected": (_is_count, _is_count, _is_base64),  # A set's number, and a piece of its selection.
    "select": (),  # Those pieces are the whole selection.
    "key": (_is_text,),
    "keys_down": (_list_of(_is_text, 0, _MOST_KEYS_DOWN),),
    "press": (_is_text,),  # A button's label.
    "control": (_is_text, _is_text),  # A live parameter's name, and its value as in an address.
    # Its eye and target, whether it is orthographic, and its address's fragment if chosen by hand.
    "camera": (_is_point, _is_point, lambda value: type(value) is bool, _is_text),
    "failed": (_is_text,),  # Why it cannot draw.
}


def read_event(text: Any) -> Event:
    if not (_is_text(text) and len(text) <= MAX_EVENT_BYTES):
        raise ValueError(f"a page's message must be text of at most {MAX_EVENT_BYTES:,} bytes")
    try:
        name, *values = listed = json.loads(text)
        checks = _VALUES[name]
        if type(listed) is list and all(ok(v) for ok, v in zip(checks, values, strict=True)):
            return Event(name, values)
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise ValueError(f"a page cannot say {text!r:.80}")


def find_hit(contents: Contents, told: dict[str, Any]) -> Hit | None:
    """In this process's own terms. None if the instance has been removed since it was drawn."""
    hit = replace(Hit(**{name: told[name] for name in _OF_A_HIT}), point=tuple(told["point"]))
    if told["set"] is None:
        return replace(hit, id=None, key=_queued_key(contents, told))
    member = contents.members.get(told["set"])
    if member is None or told["id"] is None:
        return None
    ids = member.store.ids
    row = int(ids.searchsorted(told["id"]))
    if row == len(ids) or ids[row] != told["id"]:
        return None
    key = member.store.key_of_id.get(told["id"])
    hit = replace(hit, set=member.instances, key=key, index=row)
    if (surface := member.store.surface) and "spot" in told:
        face, weights, time = told["spot"]
        if face < len(surface.faces) and len(weights) == surface.faces.shape[1]:
            return cast(Hit, surface.data.described(hit, face, np.array(weights, float), time))
    return hit


def _queued_key(contents: Contents, told: dict[str, Any]) -> Hashable:
    """The page's frame may be a little older than ours, so the row may have moved."""
    lists = [c.keys for c in contents.queued if c.name == told["name"] and c.keys is not None]
    likely = [keys[told["index"]] for keys in lists if told["index"] < len(keys)]
    for keys in (likely, *lists):
        for key in keys:
            if str(key) == told["key"]:
                return cast(Hashable, key.item() if isinstance(key, np.generic) else key)
    return None
