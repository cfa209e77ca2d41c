"""Decodes LAZ in the page, by laz-perf's WebAssembly.

It exports its C++ class only by describing it to Embind, whose part these imports play.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NoReturn

import numpy as np

from manymesh.formats.las.laz import Layout
from manymesh.formats.machine import DecodeError, InBrowser

_FORMATS = {**dict.fromkeys((0, 1, 2, 3), 2), **dict.fromkeys((6, 7, 8), 3)}  # With their versions.
_WORKING_BYTES = 1 << 28  # Beyond the file, and a copy of its largest chunk.
_UNUSED_TYPES = "bigint bool class emval float integer memory_view std_string std_wstring void"


def by_laz_perf(data: bytes, header: Any, layout: Layout, block_points: int) -> Iterator[bytes]:
    """The points' records, so many at a time."""
    import js

    point_format = header.point_format
    if layout.versions != {_FORMATS.get(point_format.id)} or header.version.minor > 4:
        raise DecodeError(
            f"has a compression that the page cannot decode (LAS {header.version}, point format "
            f"{point_format.id}); open it with mm.load in your own Python, or save it as LAS"
        )
    with ExitStack() as cleanup:
        reader = _Reader(len(data), cleanup)
        machine, point_bytes = reader.machine, point_format.size
        source, target = reader.room(len(data)), reader.room(block_points * point_bytes)
        machine.write(source, memoryview(data))
        table_at = memoryview(layout.table_at.to_bytes(8, "little"))
        machine.write(source + header.offset_to_point_data, table_at)
        if header.version.minor == 4:  # It would read the records after the points, unchecked.
            machine.write(source + 243, memoryview(bytes(4)))
        machine.run(reader.method("open"), source, len(data))
        get_point = reader.method("getPoint")
        places = js.Int32Array.new(block_points)
        places.assign(np.arange(block_points, dtype=np.int32) * point_bytes + target)
        for start in range(0, header.point_count, block_points):
            count = min(block_points, header.point_count - start)
            # The browser makes the calls, at a fiftieth of what each would cost from Python.
            machine.run(places.subarray(0, count).forEach, get_point)
            yield machine.read(target, count * point_bytes)


class _Reader:
    """An object of the class LASZip, which is the first that the module describes."""

    machine: InBrowser

    def __init__(self, file_bytes: int, cleanup: ExitStack) -> None:
        self._most_bytes = 2 * file_bytes + _WORKING_BYTES
        self._constructors = list[tuple[int, int]]()
        self._methods = dict[bytes, tuple[int, int]]()
        imports: dict[str, Any] = {
            **{f"_embind_register_{name}": lambda *_: None for name in _UNUSED_TYPES.split()},
            "_embind_register_class_constructor": lambda *a: self._constructors.append(a[-2:]),
            "_embind_register_class_function": self._note_method,
            "emscripten_memcpy_big": lambda *a: self.machine.copy(*a),
            "emscripten_resize_heap": lambda n: self.machine.resize_heap(n, self._most_bytes),
            **dict.fromkeys(("__cxa_allocate_exception", "__cxa_throw", "abort"), _give_up),
            "strftime_l": _give_up,
        }
        system = {
            **dict.fromkeys(("environ_get", "environ_sizes_get"), self._no_environment),
            **dict.fromkeys(("fd_close", "fd_seek", "fd_write"), _give_up),
        }
        named = {("env", name): each for name, each in imports.items()}
        named |= {("wasi_snapshot_preview1", name): each for name, each in system.items()}
        self.machine = machine = InBrowser("laz", "memory", named, cleanup)
        machine.call("emscripten_stack_init")
        machine.call("__wasm_call_ctors")
        self._object = machine.run(machine.pointed_at(*self._constructors[0]))

    def room(self, size_bytes: int) -> int:
        if not (address := self.machine.call("malloc", size_bytes)):
            raise MemoryError
        return address

    def method(self, name: str) -> Any:
        return self.machine.pointed_at(*self._methods[name.encode()], self._object)

    def _note_method(self, _class: int, name_at: int, *rest: int) -> None:
        *_, invoker, context, _ = rest
        name = self.machine.read(name_at, 32).partition(b"\0")[0]
        self._methods.setdefault(name, (invoker, context))

    def _no_environment(self, *addresses: int) -> int:
        for address in filter(None, addresses):
            self.machine.write(address, memoryview(bytes(4)))
        return 0


def _give_up(*_: int) -> NoReturn:
    raise DecodeError("is damaged")
