"""Runs a decoder's WebAssembly: in the page by the browser, and natively by wasmtime.

The decoders' own JavaScript starts asynchronously, which `mm.load` cannot wait for.
"""

import atexit
import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

PAGE_BYTES = 1 << 16
Imports = Mapping[tuple[str, str], Callable[..., int | None]]  # By module and name.
NOT_IN_THIS_PAGE = (
    "needs a decoder that this page could not get; open the file with `manymesh serve`, "
    "on a machine that is online"
)


class DecodeError(Exception):
    """Its text follows the name of the field that holds the data."""


class Machine(Protocol):
    def call(self, function: str, *arguments: int) -> int: ...

    def read(self, address: int, size_bytes: int) -> bytes: ...

    def write(self, address: int, data: memoryview) -> None: ...

    def grow_to(self, size_bytes: int) -> None: ...

    def resize_heap(self, size_bytes: int, most_bytes: int) -> int:
        """Emscripten's import of that name."""
        fits = 0 < size_bytes <= most_bytes
        if fits:  # With some to spare, since each call crosses into Python.
            self.grow_to(size_bytes + size_bytes // 8)
        return int(fits)


@contextmanager
def running(decoder: str, memory: str, imports: Imports) -> Iterator[Machine]:
    """A fresh instance, so one file's damage reaches no other. `memory` names that export."""
    with ExitStack() as cleanup:
        if sys.platform == "emscripten":
            yield InBrowser(decoder, memory, imports, cleanup)
        else:
            yield _InWasmtime(decoder, memory, imports)


@functools.cache
def _browser_module(decoder: str) -> Any:
    import js

    try:
        folder = import_module(f"{decoder}_decoder").__path__[0]  # This downloads its bundle.
    except OSError:
        raise DecodeError(NOT_IN_THIS_PAGE) from None
    wasm = Path(folder, "decoder.wasm").read_bytes()
    (copied := js.Uint8Array.new(len(wasm))).assign(wasm)  # Beyond 2 GiB, `to_js` gives zeros.
    return js.WebAssembly.Module.new(copied)


class InBrowser(Machine):
    def __init__(self, decoder: str, memory: str, imports: Imports, cleanup: ExitStack) -> None:
        import js
        from pyodide.ffi import create_proxy, to_js

        by_module: dict[str, dict[str, Any]] = {}
        for (module, name), function in imports.items():
            by_module.setdefault(module, {})[name] = proxy = create_proxy(function)
            cleanup.callback(proxy.destroy)
        given = to_js(by_module, dict_converter=js.Object.fromEntries)
        self._exports = js.WebAssembly.Instance.new(_browser_module(decoder), given).exports
        self._memory, self._view = getattr(self._exports, memory), js.Uint8Array.new

    def call(self, function: str, *arguments: int) -> int:
        return self.run(getattr(self._exports, function), *arguments)

    def run(self, function: Any, *arguments: Any) -> int:
        from pyodide.ffi import JsException

        try:
            return int(function(*arguments) or 0)
        except JsException:
            raise DecodeError("is damaged") from None

    def pointed_at(self, pointer: int, *first_arguments: int) -> Any:
        """A function that is not exported by name, for `run`."""
        table = getattr(self._exports, "__indirect_function_table")
        return table.get(pointer).bind(None, *first_arguments)

    def copy(self, target: int, source: int, size_bytes: int) -> None:
        self._view(self._memory.buffer).copyWithin(target, source, source + size_bytes)

    def read(self, address: int, size_bytes: int) -> bytes:
        return bytes(self._view(self._memory.buffer, address, size_bytes).to_bytes())

    def write(self, address: int, data: memoryview) -> None:
        self._view(self._memory.buffer, address, len(data)).assign(data)

    def grow_to(self, size_bytes: int) -> None:
        self._memory.grow(-((self._memory.buffer.byteLength - size_bytes) // PAGE_BYTES))


@functools.cache
def _wasmtime_module(decoder: str) -> tuple[Any, Any]:
    try:
        import wasmtime
    except ImportError:
        raise DecodeError(
            "needs a decoder: pip install wasmtime, or open the file in the page"
        ) from None
    from manymesh.site.decoders import decoder_wasm

    try:
        wasm = decoder_wasm(decoder)
    except OSError as error:
        raise DecodeError(f"needs a decoder, but manymesh {error}") from None
    atexit.register(_wasmtime_module.cache_clear)  # Later, wasmtime fails to free them, aloud.
    engine = wasmtime.Engine()
    return engine, wasmtime.Module(engine, wasm)


class _InWasmtime(Machine):
    def __init__(self, decoder: str, memory: str, imports: Imports) -> None:
        engine, module = _wasmtime_module(decoder)
        import wasmtime

        self._store = store = wasmtime.Store(engine)
        given = [
            wasmtime.Func(store, each.type, imports[each.module, each.name])
            for each in module.imports
        ]
        self._exports: Any = wasmtime.Instance(store, module, given).exports(store)
        self._memory: Any = self._exports[memory]

    def call(self, function: str, *arguments: int) -> int:
        import wasmtime

        try:
            return int(self._exports[function](self._store, *arguments) or 0)
        except wasmtime.Trap:
            raise DecodeError("is damaged") from None

    def read(self, address: int, size_bytes: int) -> bytes:
        return bytes(self._memory.read(self._store, address, address + size_bytes))

    def write(self, address: int, data: memoryview) -> None:
        self._memory.write(self._store, bytearray(data), address)

    def grow_to(self, size_bytes: int) -> None:
        missing_bytes = size_bytes - self._memory.data_len(self._store)
        self._memory.grow(self._store, -(-missing_bytes // PAGE_BYTES))
