"""Keeps each edit whole, since a shown scene is read and called back on another thread.

There is one lock for all scenes, since they may share a light or a camera, and two locks could
be taken in either order.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

IN_PAGE = sys.platform == "emscripten"


class _Turn(threading.local):
    held = False


_lock = threading.RLock()
_queue = threading.Lock()  # Python's locks are not fair: whoever has just let go would win again.
_turn = _Turn()


def one_edit(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For whatever changes a scene, or reads it, in more than one step."""
    if IN_PAGE:  # It has one thread.
        return method

    @wraps(method)
    def locked(*args: Arguments.args, **named: Arguments.kwargs) -> Result:
        if _turn.held:
            return method(*args, **named)
        try:
            _take_turn()
            return method(*args, **named)
        finally:
            _end_turn()

    return locked


@contextmanager
def turn() -> Iterator[bool]:
    """Holds the lock for a longer while. Gives False within another turn, or within an edit."""
    if _turn.held:
        yield False
        return
    try:
        _take_turn()
        yield True
    finally:
        _end_turn()


def has_turn() -> bool:
    return _turn.held


def _take_turn() -> None:
    with _queue:
        _lock.acquire()
    _turn.held = True


def _end_turn() -> None:
    _turn.held = False
    try:  # noqa: SIM105 - Every edit passes here, and `suppress` is slow.
        _lock.release()
    except RuntimeError:  # Ctrl+C came while it waited for the lock.
        pass


def _renew_in_child() -> None:
    """A thread that held them at a fork does not exist in the child."""
    global _lock, _queue
    _lock, _queue = threading.RLock(), threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_in_child)
