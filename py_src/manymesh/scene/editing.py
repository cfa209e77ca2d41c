"""Keeps each edit whole, now that a shown scene is read and called back on another thread.

There is one lock for all scenes, since they may share a light, a camera or `mm.page`, and two locks
could be taken in either order.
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

lock = threading.RLock()
_queue = threading.Lock()
_turns = threading.local()


def one_edit(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For whatever changes a scene, or reads it, in more than one step."""
    if IN_PAGE:  # It has one thread.
        return method

    @wraps(method)
    def locked(*args: Arguments.args, **named: Arguments.kwargs) -> Result:
        with lock:
            return method(*args, **named)

    return locked


@contextmanager
def turn() -> Iterator[None]:
    """Holds the lock for a longer while. A loop of these lets a waiting thread go in between."""
    if getattr(_turns, "held", False):
        yield
        return
    with _queue:  # Python's locks are not fair: whoever has just let go would get it again.
        lock.acquire()
    _turns.held = True
    try:
        yield
    finally:
        _turns.held = False
        lock.release()


def _renew_in_child() -> None:
    """A thread that held them at a fork does not exist in the child."""
    global lock, _queue
    lock, _queue = threading.RLock(), threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_in_child)
