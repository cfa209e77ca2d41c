"""A `.mmscene` file: a zip of a sender's first message. docs/saving.md has the format."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from manymesh.formats import limits
from manymesh.formats.files import FileSet, read_file
from manymesh.model.problems import FormatError
from manymesh.scene.contents import Queued
from manymesh.scene.editing import one_edit
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.fields import MAX_INSTANCES
from manymesh.wire.errors import UnknownError
from manymesh.wire.receiver import Receiver
from manymesh.wire.reflection import Fields
from manymesh.wire.sender import Sender, left_behind
from manymesh.wire.values import Decoder, Encoded

SUFFIX = ".mmscene"
# It goes up only when something changes its meaning. A new kind, field or column needs no new
# version, since a reader refuses names that it does not know.
VERSION = 1
MAX_INSTANCES_IN_ALL = 4 * MAX_INSTANCES

_HEAD, _SCENE, _BUFFER = "mmscene.json", "scene.json", "buffers/{}.bin"
_FAST_DEFLATE = 1  # Floats hardly shrink, however long one tries.


class Opened(NamedTuple):
    scene: Scene
    sections: dict[str, Any]  # Of `mm.page`, in the archive within an HTML file.


class Written(NamedTuple):
    data: bytes
    left_behind: list[str]  # What is code, and so is not in it.
    as_text: list[str]  # The classes of the keys that are in it only as their text.


@one_edit
def write_archive(scene: Scene, name: str, **more: Any) -> Written:
    """`more` is written in place of the scene's own parts of those names, or beside them."""
    contents = contents_of(scene)
    contents.capture()
    with closing(Sender(contents)) as sender:
        message = {part: value for part, value in (sender.take() | more).items() if value}
        _check_size(message, name)
        data = _zip(sender.encode(message), name)
        return Written(data, left_behind(contents), sorted(sender.encoder.as_text))


def _zip(encoded: Encoded, name: str) -> bytes:
    """Refuses a scene that could not be read again."""
    head = json.dumps({"format": "mmscene", "version": VERSION}).encode()
    entries = {_HEAD: head, _SCENE: encoded.text}
    numbered = {_BUFFER.format(place): buffer for place, buffer in enumerate(encoded.buffers)}
    limits.check(name, len(entries) + len(numbered), limits.FILES, "arrays")
    sizes_bytes = [*map(len, entries.values()), *map(len, numbered.values())]
    limits.check(name, max(sizes_bytes), limits.FILE_BYTES, "bytes in one array")
    limits.check(name, sum(sizes_bytes), limits.UNPACKED_BYTES, "unpacked bytes")
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for path, data in (*entries.items(), *numbered.items()):
            # A bare ZipInfo has a fixed date, so the same scene gives the same bytes.
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED, _FAST_DEFLATE)
    limits.check(name, output.tell(), limits.FILE_BYTES, "bytes")
    return output.getvalue()


def load(path: str | os.PathLike[str]) -> Opened:
    file = Path(path).expanduser()
    return read_archive(read_file(file, os.fspath(path)), file.name)


def read_archive(data: bytes, name: str) -> Opened:
    files = FileSet.zip(data, name)
    if _HEAD not in files:
        raise FormatError(name, f"this zip has no {_HEAD}, so scene.save did not write it")
    with _blaming(name):
        version = json.loads(files.read(_HEAD))["version"]
        if version != VERSION:
            raise UnknownError("format version", version)
        count = sum(path.startswith("buffers/") for path in files.names)
        buffers = [files.read(_BUFFER.format(place)) for place in range(count)]
        receiver = Receiver(Scene(), Decoder(strict=True))
        message = receiver.decoder.decode(Encoded(files.read(_SCENE), buffers))
        _check_size(message, name)
        sections = dict(message.pop("sections", {}))
        receiver.apply(message)
        return Opened(receiver.scene, sections)


def _check_size(message: Fields, name: str) -> None:
    """One row may stand for all of a set's, so a file's own size says little."""
    rows = (rows for entries in message.get("sets", ()) for rows in entries.get("added", ()))
    queued = (call.count for call in message.get("calls", ()) if isinstance(call, Queued))
    count = sum(len(each["ids"]) for each in rows) + sum(map(abs, queued))
    limits.check(name, count, MAX_INSTANCES_IN_ALL, "instances")


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        if error.problem.file == name:
            raise
        raise FormatError(name, str(error)) from None
    except UnknownError as error:
        raise FormatError(name, str(error)) from None
    except MemoryError:
        raise FormatError(name, "there is not enough memory to open it") from None
    except Exception as error:  # Any value of the wrong type or shape ends here.
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise FormatError(name, f"it is damaged ({detail})") from error
