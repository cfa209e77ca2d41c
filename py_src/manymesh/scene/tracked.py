"""An array whose writes reach an instance set, or raise; none is lost."""

from collections.abc import Callable
from typing import Any

import numpy as np

from manymesh.model.color import parse_colors
from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array


def assign(values: Array, key: Any, value: Any, is_color: bool) -> None:
    """`values[key] = value`, where colours may be written as they are to `update`."""
    refuse_masked("the value", value)
    if is_color and _needs_parsing(value) and np.ndim(values[key]):
        channels = np.broadcast_to(np.arange(4), values.shape)[key]
        count = channels.shape[-1] if channels.size else 0
        if count >= 3 and (channels == np.arange(count)).all():
            value = parse_colors(value)[..., :count]
    try:
        values[key] = value
    except TypeError as error:
        raise ValueError(f"a field holds real numbers: {error}") from None


def _needs_parsing(value: Any) -> bool:
    try:
        array = np.asarray(value)
    except ValueError:  # A mix of strings, RGB and RGBA.
        return True
    return array.dtype.kind not in "fiub" or array.shape[-1:] == (3,)


class TrackedArray(np.ndarray[Any, np.dtype[Any]]):
    """A read-only view of a field, which turns assignments into validated updates.

    A slice of it hands its writes up to its parent. What NumPy would copy (`position[ids]`)
    refuses item assignment, and every other way in meets the read-only flag.
    """

    _write: Callable[[Any, Any, bool], None] | None = None
    _translate: Callable[[Any], Any] | None = None
    _parent: "TrackedArray | None" = None
    _key: Any = None
    _is_copy = False
    _is_color = False  # Its last axis is red, green, blue and alpha.

    @classmethod
    def of(
        cls, values: Array, translate: Callable[[Any], Any], write: Callable[[Any, Any, bool], None]
    ) -> "TrackedArray":
        """`translate` turns ids in an index into rows; `write(index, value, changed_only)`."""
        root = values.view(cls)
        root.flags.writeable = False
        root._translate, root._write = translate, write
        return root

    def __getitem__(self, key: Any) -> Any:
        plain = self.view(np.ndarray)
        result = plain[self._translate(key) if self._translate else key]
        is_live = self._write is not None or self._parent is not None
        if not isinstance(result, np.ndarray) or not (is_live or self._is_copy):
            return result
        child = result.view(TrackedArray)
        if is_live and np.may_share_memory(result, plain):
            child._parent, child._key = self, key
            if self._is_color:
                child._is_color = result.shape[-1:] == (4,) and result.strides[-1] == 4
        elif result.size:
            child._is_copy = True
        else:
            return result.copy()
        return child

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(value, TrackedArray) and value._parent is self and value._key is key:
            return  # The second half of `array[key] += x`; the first half has written it.
        self._assign(key, value, False)

    def _assign(self, key: Any, value: Any, changed_only: bool) -> None:
        if self._write:
            self._write(key, value, changed_only)
        elif self._parent is not None:
            edited = np.array(self, np.float64)  # So that a bad value is refused, not cast.
            assign(edited, key, value, self._is_color)
            self._parent._assign(self._key, edited, True)
        elif self._is_copy:
            raise ValueError(
                "this is a copy, so the write would never reach the set; "
                "index once, as in position[ids, 1] = y, or call .copy() first"
            )
        else:
            self.view(np.ndarray)[key] = value

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        def plain(value: Any) -> Any:
            return value.view(np.ndarray) if isinstance(value, TrackedArray) else value

        outputs = options.get("out", ())
        target = inputs[0] if method == "at" else next(iter(outputs), None)
        arguments = [plain(value) for value in inputs]
        if outputs:
            options["out"] = tuple(plain(output) for output in outputs)
        if not isinstance(target, TrackedArray) or target.flags.writeable:
            return getattr(ufunc, method)(*arguments, **options)
        edited = np.array(target)
        if method == "at":
            rows = target._translate(inputs[1]) if target._translate else inputs[1]
            arguments[:2] = edited, rows
        else:
            options["out"] = (edited, *options["out"][1:])
        getattr(ufunc, method)(*arguments, **options)
        if target._parent is not None:
            target._parent._assign(target._key, edited, False)
        else:
            target._assign(slice(None), edited, method == "at")
        return None if method == "at" else target

    def fill(self, value: Any) -> None:
        if self._is_copy:
            self._assign(..., value, False)  # Which refuses.
        super().fill(value)

    def copy(self, order: Any = "C") -> Any:
        return np.array(self, order=order)

    def __reduce__(self) -> Any:
        return np.array(self).__reduce__()

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))
