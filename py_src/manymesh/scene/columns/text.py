"""How a value is written for a person, and read back from that."""

import datetime
import re
from typing import Any

import numpy as np

_EXACT_DIGITS = 14  # A float with more was computed, and its last digits say nothing.
_DURATION = re.compile(r"(-?)(?:(\d+) days? ?)?(?:(\d+):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?")
_ZONE = re.compile(r"(.*[T ]\d\d.*?) ?(?:Z|([+-])(\d\d):?(\d\d))")
NO_VALUE = "no value"  # What a key calls the missing ones.
SECOND = np.timedelta64(1, "s")


def is_blank(value: Any) -> bool:
    """None, "" or what is not equal to itself: NaN, NaT, and the NA of pandas."""
    try:
        return bool(value is None or value != value or value in ("", b""))
    except TypeError:
        return True


def written(value: Any, utc_offset_s: int | None = None) -> str:
    if isinstance(value, np.ndarray | list | tuple):
        return ", ".join(map(written, value))
    if is_blank(value):
        return ""
    if isinstance(value, np.datetime64):
        return _date(value, utc_offset_s)
    if isinstance(value, np.timedelta64):
        return _duration(value)
    if isinstance(value, float | np.floating):
        exact = str(value).removesuffix(".0")
        if len(exact.lstrip("-0.")) <= _EXACT_DIGITS + 1 or abs(float(value)) >= 1e10:
            return exact
        return rounded(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def rounded(value: Any) -> str:
    return f"{value:.6g}" if abs(float(value)) < 1 else f"{value:.6f}".rstrip("0").rstrip(".")


def _date(value: np.datetime64, utc_offset_s: int | None) -> str:
    if utc_offset_s is None:
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    local = _date(value + utc_offset_s * SECOND, None)
    hours, minutes = divmod(abs(utc_offset_s) // 60, 60)
    sign = "-" if utc_offset_s < 0 else "+"
    return f"{local}{' 00:00' * (' ' not in local)}{sign}{hours:02}:{minutes:02}"


def _duration(value: np.timedelta64) -> str:
    seconds, rest = divmod(abs(value), SECOND)
    minutes, second = divmod(int(seconds), 60)
    days, minute = divmod(minutes, 24 * 60)
    nanoseconds = int(rest / np.timedelta64(1, "ns"))
    clock = f"{minute // 60}:{minute % 60:02}:{second:02}" + f".{nanoseconds:09}".rstrip("0")
    whole = f"{days} day{'s' * (days > 1)} " * bool(days)
    text = whole.strip() if days and clock == "0:00:00." else whole + clock.rstrip(".")
    return "-" * bool(value < 0 * SECOND) + text


def read_date(value: Any) -> tuple[np.datetime64, int | None]:
    """With its offset from UTC in seconds, if it has one. It is then in UTC."""
    if isinstance(value, datetime.date):
        value = value.isoformat()  # Which keeps the nanoseconds of pandas.
    if isinstance(value, str) and (zoned := _ZONE.fullmatch(value.strip())):
        local, sign, hours, minutes = zoned.groups("0")
        offset_s = (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)
        return np.datetime64(local) - offset_s * SECOND, offset_s
    if not isinstance(value, str | np.datetime64):
        raise ValueError(value)
    return np.datetime64(value), None


def read_duration(value: Any) -> np.timedelta64:
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return np.timedelta64(value.to_timedelta64() if hasattr(value, "asm8") else value)  # type: ignore[union-attr]
    if not (isinstance(value, str) and (found := _DURATION.fullmatch(value.strip()))):
        raise ValueError(value)
    sign, days, hours, minutes, seconds, digits = found.groups("0")
    whole: Any = (((int(days) * 24 + int(hours)) * 60 + int(minutes)) * 60 + int(seconds)) * SECOND
    if int(digits):
        whole = whole + np.timedelta64(int(digits.ljust(9, "0")), "ns")
    return np.timedelta64(-whole if sign else whole)
