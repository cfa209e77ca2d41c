"""How much a reader takes on. The page's heap ends at 4 GiB, and one array at 2 GiB."""

from manymesh.model.problems import FormatError

FILE_BYTES = 512 * 2**20
UNPACKED_BYTES = 2 * 2**30
SCENE_BYTES = 2_000 * 2**20  # A .mmscene is read in pieces, and never enters the heap whole.
UNPACKED_SCENE_BYTES = 4 * 2**30
FILES = 200_000
TRIANGLES = 10_000_000  # Stored ones: the copies of a reused mesh count once.
DRAWN_TRIANGLES = 1_000_000_000  # Every copy counts.
VERTICES = 30_000_000
PARTS = 100_000
PLACEMENTS = 2_000_000  # Copies within a model, and rows of a table.
ZERO_ROWS = 500_000  # glTF elements without data, beyond one for each byte of the file.
CELLS = 40_000_000  # Of a table, without the empty columns at its right.
LINE_BYTES = 10_000_000  # Of an OBJ or a table.
STATEMENTS = 5_000_000  # OBJ and MTL lines other than vertices and faces.
JSON_VALUES = 20_000_000  # Counted by commas and opening brackets, before any is built.
JSON_DEPTH = 200
NODE_DEPTH = 1_000
COORDINATE = 1e18  # Its square still fits a float32.


def check(file: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FormatError(
            file, f"{count:,} {what} is past the limit of {limit:,}; split or simplify it"
        )
