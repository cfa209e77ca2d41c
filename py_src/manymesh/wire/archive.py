"""A `.mmscene` file: a zip of a sender's first message. docs/saving.md has the format."""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from manymesh.formats import limits
from manymesh.formats.steps import Progress, Steps, finish, result_of
from manymesh.model.problems import FormatError
from manymesh.scene.contents import Queued
from manymesh.scene.editing import IN_PAGE, one_edit
from manymesh.scene.heap import TooLargeError
from manymesh.scene.panels.current import unseen
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.fields import MAX_INSTANCES
from manymesh.wire.consistency import check_scene
from manymesh.wire.container import Unzipped, zipped
from manymesh.wire.errors import UnknownError, refuse_unknown
from manymesh.wire.format import VERSION, Fields
from manymesh.wire.migrations import migrate
from manymesh.wire.page import page_parts, restore_page
from manymesh.wire.pieces import cut, promised_bytes, room_steps
from manymesh.wire.receiver import Receiver
from manymesh.wire.sender import Sender, left_behind
from manymesh.wire.values import Decoder

SUFFIX = ".mmscene"
MAX_INSTANCES_IN_ALL = 2 * MAX_INSTANCES
MAX_VALUES_IN_ALL = 4 * MAX_INSTANCES_IN_ALL

# A file holds a state. The rest of what a message may say of a set are edits.
_OF_A_SAVED_SET = (
    "number",
    "new",
    "settings",
    "added",
    "sample",
    "data",
    "surface",
    "next_id",
    "motion",
)

Reading = Generator[Progress | Scene, None, None]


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
        pieces = cut(message, contents)
        encoded = [*map(sender.encode, chain([message], pieces))]
        data = zipped(encoded, name)
        # The reader's own checks are the only sure way never to write a file that it refuses.
        with _blaming(name, "the scene cannot be saved"), unseen():
            messages = map(Decoder(strict=True).decode, encoded)
            _check_message(first := next(messages), name)
            result_of(_rest(_opened(first, name, VERSION), messages))
        return Written(data, left_behind(contents), sorted(sender.encoder.as_text))


def load(path: str | os.PathLike[str]) -> Scene:
    return _whole(_reading(_open(path), Path(path).name, for_page=False))


def read_archive(data: bytes, name: str) -> Scene:
    return _whole(_reading(io.BytesIO(data), name, for_page=False))


def begin_loading(path: Path) -> Scene:
    """For the page. If sets come in pieces, the scene's `unread` steps bring the rest."""
    steps = _reading(_open(path), path.name, for_page=True)
    scene = finish(_until_scene(steps))
    contents = contents_of(scene)
    if any(each.store.arrival for each in contents.members.values()):
        contents.unread = steps
    else:
        result_of(steps)
    return scene


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return Path(path).expanduser().open("rb")
    except OSError as error:
        raise FormatError(os.fspath(path), f"it cannot be read ({error.strerror})") from None


def _whole(steps: Reading) -> Scene:
    scene = finish(_until_scene(steps))
    finish(step for step in steps if isinstance(step, Progress))
    return scene


def _until_scene(steps: Reading) -> Steps[Scene]:
    while isinstance(step := next(steps), Progress):
        yield step
    return step


def _reading(stream: IO[bytes], name: str, for_page: bool) -> Reading:
    """Gives the scene as soon as it can be drawn, and then goes on to the file's end."""
    with stream, _blaming(name, "it is damaged"):
        file, decoder = Unzipped(stream, name), Decoder(strict=True)
        messages = (decoder.read(*each) for each in file.messages())
        message, label = next(messages), f"Reading {name}"
        _check_message(message, name)
        if sum(promised_bytes(message)) > file.buffer_bytes:
            raise ValueError("it has too few values for the sets that come in pieces")
        for _ in room_steps(message) if for_page else ():
            yield Progress(label, 0.0)
        receiver = _opened(message, name, file.version)
        del message
        yield receiver.scene
        for done in _rest(receiver, messages):
            yield Progress(label, done)


def _rest(receiver: Receiver, messages: Iterator[Any]) -> Generator[float, None, None]:
    stores = [each.store for each in receiver.members.values() if each.store.arrival]
    total = sum(each.count for each in stores)
    for message in messages:
        refuse_unknown("part of a piece", message, ["sets"])
        for entries in message["sets"]:
            refuse_unknown("part of a piece", entries, ("number", "piece"))
        receiver.apply(message)
        yield sum(each.arrival.cells if each.arrival else each.count for each in stores) / total
    if any(each.arrival for each in stores):
        raise ValueError("it lacks the last pieces of a set")


def _check_message(message: Any, name: str) -> None:
    if not isinstance(message, dict):
        raise ValueError(f"a scene cannot be {message!r:.60}")
    _check_size(message, name)


def _opened(message: Fields, name: str, version: int) -> Receiver:
    migrate(message, version)
    _check_sets(message, name)
    receiver = Receiver(Scene(), Decoder())
    restore_page(receiver.scene.page, message)
    receiver.apply(message)
    check_scene(contents_of(receiver.scene))
    return receiver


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
    except MemoryError as error:
        if IN_PAGE or isinstance(error, TooLargeError):  # The page says what it can hold.
            raise
        raise FormatError(name, "there is not enough memory for it") from None
    except Exception as error:  # Any value of the wrong type or shape ends here.
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise FormatError(name, f"{verdict} ({detail!s:.300})") from error
