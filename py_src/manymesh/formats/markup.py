"""XML as a tree of elements that know their lines. Entities are refused."""

import re
from collections.abc import Iterator
from pyexpat import ErrorString, ExpatError, ParserCreate
from typing import NoReturn

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.numerals import as_numbers, plain_nans, word_starts
from manymesh.formats.text import decode, excerpt
from manymesh.model.problems import FormatError

# ROS takes a declaration that is not at the very start, and dashes in a comment. Expat does not.
_REMARKS = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\s[^>]*>", re.DOTALL)


class Element:
    __slots__ = "attributes", "children", "file", "line", "pieces", "tag"

    def __init__(self, tag: str, attributes: dict[str, str], file: str, line: int) -> None:
        self.tag, self.attributes, self.file, self.line = tag, attributes, file, line
        self.children: list[Element] = []
        self.pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def all(self, *tags: str) -> list["Element"]:
        """Its children that have one of these tags."""
        return [child for child in self.children if child.tag in tags]

    def first(self, *path: str) -> "Element | None":
        """The first child of the first tag, then that one's of the second, and so on."""
        found: Element | None = self
        for tag in path:
            found = found and next(iter(found.all(tag)), None)
        return found

    def walk(self) -> Iterator["Element"]:
        """Itself and all below it, in the file's order."""
        waiting = [self]
        while waiting:
            yield (each := waiting.pop())
            waiting += reversed(each.children)

    def numbers(self, attribute: str | None = None, dtype: type = np.float64) -> Array:
        """Those in an attribute, or else in its text."""
        text = self.text if attribute is None else self.get(attribute)
        # Exporters that follow their machine's locale write decimal commas.
        data = plain_nans(text.replace("\xa0", " ").replace(", ", " ").replace(",", ".").encode())
        is_word = np.frombuffer(b" " + data, np.uint8) > ord(" ")
        values = as_numbers(data, dtype, len(word_starts(is_word)))
        if values is None:
            self.fail(f"{attribute or 'its text'} must be numbers; got {excerpt(text)}")
        return values

    def fail(self, reason: str) -> NoReturn:
        raise FormatError(self.file, f"line {self.line}: <{self.tag}>: {reason}")


def parse_xml(data: bytes, file: str) -> Element:
    """The root element."""
    text = _REMARKS.sub(lambda found: "\n" * found[0].count("\n"), decode(data, file))
    limits.check(file, text.count("<"), limits.STATEMENTS, "tags")
    parser, opened = ParserCreate(), [Element("", {}, file, 0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened[-1].children.append(new := Element(tag, attributes, file, parser.CurrentLineNumber))
        opened.append(new)
        limits.check(file, len(opened), limits.NODE_DEPTH, "levels of XML")

    def refuse_entity(name: str, *_: object) -> None:
        raise FormatError(
            file,
            f"line {parser.CurrentLineNumber}: XML entities are not read; write the text of "
            f"{excerpt(name)} in its place",
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: opened.pop()
    parser.CharacterDataHandler = lambda piece: opened[-1].pieces.append(piece)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except ExpatError as error:
        where = f"line {error.lineno}, column {error.offset + 1}"
        raise FormatError(
            file, f"{where}: this is not valid XML ({ErrorString(error.code)})"
        ) from None
    return opened[0].children[0]
