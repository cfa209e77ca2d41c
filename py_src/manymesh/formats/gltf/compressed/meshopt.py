"""Decodes the buffer views of EXT_meshopt_compression, which Khronos took over as KHR_."""

from collections.abc import Iterator
from contextlib import contextmanager

from manymesh.formats.gltf.data import Fields
from manymesh.formats.machine import DecodeError, Machine, running

EXTENSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_MOST_RATIO = 1024  # A block of 256 equal vertices still takes two bits for each of their bytes.
_ATTRIBUTE_STRIDES = range(4, 257, 4)
# Each function, with the strides that it takes. It does not check them itself.
_MODES = {
    "ATTRIBUTES": ("meshopt_decodeVertexBuffer", _ATTRIBUTE_STRIDES),
    "TRIANGLES": ("meshopt_decodeIndexBuffer", (2, 4)),
    "INDICES": ("meshopt_decodeIndexSequence", (2, 4)),
}
_FILTERS = {
    "NONE": ("", (2, *_ATTRIBUTE_STRIDES)),
    "OCTAHEDRAL": ("meshopt_decodeFilterOct", (4, 8)),
    "QUATERNION": ("meshopt_decodeFilterQuat", (8,)),
    "EXPONENTIAL": ("meshopt_decodeFilterExp", _ATTRIBUTE_STRIDES),
    "COLOR": ("meshopt_decodeFilterColor", (4, 8)),
}


@contextmanager
def meshopt() -> Iterator[Machine]:
    with running("meshopt", "memory", {}) as machine:
        machine.call("__wasm_call_ctors")
        yield machine


def stated_bytes(stream: Fields) -> int:
    size_bytes = stream.whole("count") * stream.whole("byteStride")
    if size_bytes > _MOST_RATIO * stream.whole("byteLength"):
        stream.fail("count", f"is {stream.whole('count'):,}, more than its bytes can hold")
    return size_bytes


def decode_stream(machine: Machine, stream: Fields, data: memoryview) -> bytes:
    count, stride = stream.whole("count"), stream.whole("byteStride")
    decode, strides = stream.choice("mode", _MODES)
    unfilter, filtered_strides = stream.choice("filter", _FILTERS, "NONE")
    if stride not in strides or stride not in filtered_strides:
        stream.fail("byteStride", f"is {stride}, which does not suit its mode and filter")
    if stream.text("mode") == "TRIANGLES" and count % 3:
        stream.fail("count", f"is {count:,}, which is not a number of whole triangles")
    padded = -(-count // 4) * 4  # Filters work on four at a time.
    room_bytes = padded * stride + len(data)
    target = machine.call("sbrk", room_bytes)
    if target < 0:
        raise MemoryError
    source = target + padded * stride
    machine.write(source, data)
    if machine.call(decode, target, count, stride, source, len(data)):
        raise DecodeError("is damaged")
    if unfilter:
        machine.call(unfilter, target, padded, stride)
    decoded = machine.read(target, count * stride)
    machine.call("sbrk", target - machine.call("sbrk", 0))
    return decoded
