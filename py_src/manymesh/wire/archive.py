"""A `.mmscene` file: a zip of a sender's first message. docs/saving.md has the format."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from manymesh.formats import limits
from manymesh.formats.files import read_file
from manymesh.model.problems import FormatError
from manymesh.scene.contents import Queued
from manymesh.scene.editing import one_edit
from manymesh.scene.panels.current import unseen
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.fields import MAX_INSTANCES
from manymesh.wire.consistency import check_scene
from manymesh.wire.container import Unzipped, zipped
from manymesh.wire.errors import UnknownError, refuse_unknown
from manymesh.wire.format import VERSION, Fields
from manymesh.wire.migrations import migrate
from manymesh.wire.page import page_parts, restore_page
from manymesh.wire.receiver import Receiver
from manymesh.wire.sender import Sender, left_behind
from manymesh.wire.values import Decoder

SUFFIX = ".mmscene"
MAX_INSTANCES_IN_ALL = 4 * MAX_INSTANCES
MAX_VALUES_IN_ALL = 8 * MAX_INSTANCES_IN_ALL

# A file holds a state. The rest of what a message may say of a set are edits.
_OF_A_SAVED_SET = "number", "new", "settings", "added", "data", "next_id", "motion"


class Written(NamedTuple):
    data: bytes
    left_behind: list[str]  # What is code, and so is not in it.
    as_text: list[str]  # The classes of the keys that are in it only as their text.


@one_edit
def write_archive(scene: Scene, name: str) -> Written:
    contents = contents_of(scene)
    contents.capture()
    with closing(Sender(contents)) as sender:
        parts = sender.take() | page_parts(scene.page)
        message = {part: value for part, value in parts.items() if value and part != "time"}
        if contents.time_has_moved:
            message["time"] = parts["time"]
        encoded = sender.encode(message)
        data = zipped(encoded, name)
        # The reader's own checks are the only sure way never to write a file that it refuses.
        with _blaming(name, "the scene cannot be saved"), unseen():
            _opened(Decoder(strict=True).decode(encoded), name, VERSION)
        return Written(data, left_behind(contents), sorted(sender.encoder.as_text))


def load(path: str | os.PathLike[str]) -> Scene:
    file = Path(path).expanduser()
    return read_archive(read_file(file, os.fspath(path)), file.name)


def read_archive(data: bytes, name: str) -> Scene:
    with _blaming(name, "it is damaged"):
        file = Unzipped(data, name)
        message = Decoder(strict=True).read(file.text, file.buffers)
        file.finish()
        return _opened(message, name, file.version)


def _opened(message: Any, name: str, version: int) -> Scene:
    if not isinstance(message, dict):
        raise ValueError(f"a scene cannot be {message!r:.60}")
    _check_size(message, name)
    migrate(message, version)
    _check_sets(message, name)
    receiver = Receiver(Scene(), Decoder())
    restore_page(receiver.scene.page, message)
    receiver.apply(message)
    check_scene(contents_of(receiver.scene))
    return receiver.scene


def _check_sets(message: Fields, name: str) -> None:
    sets = message.get("sets", ())
    for entries in sets:
        refuse_unknown("part of a set", entries.keys(), _OF_A_SAVED_SET)
    if len({entries["number"] for entries in sets}) < len(sets):
        raise ValueError("two sets have one number")
    values = sum(
        sum(len(rows["ids"]) for rows in entries.get("added", ()))
        * len({each["name"] for each in entries.get("data", {}).get("written", ())})
        for entries in sets
    )
    limits.check(name, values, MAX_VALUES_IN_ALL, "values of data")


def _check_size(message: Fields, name: str) -> None:
    """One row may stand for all of a set's, so a file's own size says little."""
    sets = message.get("sets", ())
    count = sum(len(rows["ids"]) for entries in sets for rows in entries.get("added", ()))
    count += sum(call.count for call in message.get("calls", ()) if isinstance(call, Queued))
    links = (entries.get("motion", {}).get("parent") or {} for entries in sets)
    linked = sum(len(link.get("ids", ())) for link in links)
    limits.check(name, max(count, linked), MAX_INSTANCES_IN_ALL, "instances")


@contextmanager
def _blaming(name: str, verdict: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        if error.problem.file == name:
            raise
        raise FormatError(name, str(error)) from None
    except UnknownError as error:
        raise FormatError(name, str(error)) from None
    except MemoryError:
        raise FormatError(name, "there is not enough memory for it") from None
    except Exception as error:  # Any value of the wrong type or shape ends here.
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise FormatError(name, f"{verdict} ({detail!s:.300})") from error
