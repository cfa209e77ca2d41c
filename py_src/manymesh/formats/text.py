"""Bytes to text, for every reader."""

from typing import Any

from manymesh.formats.problems import FormatError


def decode(data: bytes, file: str) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    if match is None:
        raise FormatError(file, "this is not text in any usual encoding; save it as UTF-8")
    return str(match)


def parse_json(data: bytes, file: str) -> Any:
    import json

    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise FormatError(file, f"{where}: this is not valid JSON ({error.msg})") from None
    except UnicodeDecodeError as error:
        raise FormatError(file, f"byte {error.start} is not text; save it as UTF-8") from None
    except (RecursionError, ValueError):
        raise FormatError(file, "the JSON nests too deeply, or holds an endless number") from None


def excerpt(text: str, length: int = 60) -> str:
    """A piece of a file, quoted and cut to fit in a message."""
    return repr(text if len(text) <= length else text[:length] + "…")
