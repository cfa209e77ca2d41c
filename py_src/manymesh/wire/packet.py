"""One message as one run of bytes: a count, that many lengths, then the JSON and its buffers.

The numbers are little-endian uint32, and each piece starts at a multiple of 8.
"""

import struct

from manymesh.wire.values import Buffer, Encoded

_ALIGNMENT = 8


def pack(encoded: Encoded) -> bytes:
    pieces = [encoded.text, *encoded.buffers]
    head = struct.pack(f"<{1 + len(pieces)}I", len(pieces), *map(len, pieces))
    return b"".join(
        each for own in (head, *pieces) for each in (own, bytes(-len(own) % _ALIGNMENT))
    )


def unpack(packet: Buffer) -> Encoded:
    """The buffers are views of `packet`."""
    whole = memoryview(packet)
    (count,) = struct.unpack_from("<I", whole)
    end, pieces = 4 + 4 * count, []
    for length in struct.unpack_from(f"<{count}I", whole, 4):
        start = end + -end % _ALIGNMENT
        pieces.append(whole[start : (end := start + length)])
    return Encoded(bytes(pieces[0]), pieces[1:])
