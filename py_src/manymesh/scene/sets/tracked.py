"""Arrays whose writes reach an instance set, or raise."""

from collections.abc import Iterator
from typing import Any
from weakref import ref

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from manymesh.model.transform import Array
from manymesh.scene.sets.windows import FieldView, Window, gives_view

# These write into their first argument without going through its item assignment.
_WRITERS = {np.copyto, np.place, np.put, np.putmask, np.fill_diagonal}
_COPY = (
    "this is a copy, so the write would never reach the set; "
    "index once, as in position[ids, 1] = y, or call .copy() first"
)


def tracked(field: FieldView) -> Array:
    window = Window(field, range(field.store.count))
    if field.is_stored:
        return TrackedArray.of(field.read(window.rows), window)
    return ComputedArray(window)  # type: ignore[return-value]


class TrackedArray(np.ndarray[Any, np.dtype[Any]]):
    """A read-only array of a field's values, which turns assignments into validated updates.

    So does a slice of it. What NumPy would copy (`position[ids]`) refuses to be written into, and
    every other way in meets the read-only flag.
    """

    window: Window | None = None
    is_copy = False

    @classmethod
    def of(cls, values: Array, window: Window | None) -> "TrackedArray":
        """Without a window, `values` are a copy."""
        array = values.view(cls)
        array.window, array.is_copy = window, window is None
        if window is not None:
            array.flags.writeable = False
        return array

    def __getitem__(self, key: Any) -> Any:
        window = self.window
        key = key if window is None else window.resolved(key)
        result = self.view(np.ndarray)[key]
        if window is not None or self.is_copy:
            return _child(window, key, result)
        is_view = isinstance(result, np.ndarray) and not result.flags.writeable
        return result.view(TrackedArray) if is_view else result

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.window is not None:
            key = self.window.resolved(key)
            _assign(self.window, key, value)
            self._catch_up(key)
        else:
            self._refuse_copy()
            self.view(np.ndarray)[key] = value

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        outputs = options.get("out", ())
        target = inputs[0] if method == "at" else next(iter(outputs), None)
        arguments = list(map(_plain, inputs))
        if outputs:
            options["out"] = tuple(map(_plain, outputs))
        if type(target) is ComputedArray:
            target = target.read_now()
        if not isinstance(target, TrackedArray) or target.window is None:
            if method == "at" and isinstance(target, TrackedArray):
                target.refuse_untracked()
            return getattr(ufunc, method)(*arguments, **options)
        if method == "at":
            target.apply_at(ufunc, *arguments[1:])
            return None
        edited = np.array(target)
        getattr(ufunc, method)(*arguments, **{**options, "out": (edited, *options["out"][1:])})
        target[:] = edited
        target.window.field.last_edited = target.window.steps
        return target

    def __array_function__(self, function: Any, types: Any, args: Any, named: Any) -> Any:
        if function in _WRITERS and args and args[0] is self:
            self._refuse_copy()
        return super().__array_function__(function, (np.ndarray,), args, named)

    def apply_at(self, ufunc: Any, key: Any, *operands: Any) -> None:
        assert self.window is not None
        key = self.window.resolved(key)
        self.window.apply_at(ufunc, key, *operands)
        self._catch_up(key)

    def refuse_untracked(self) -> None:
        """For `ufunc.at`, which alone in NumPy takes no notice of the read-only flag."""
        self._refuse_copy()
        if not self.flags.writeable:
            raise ValueError("this view is read-only; index the field, as in position[:, 1]")

    def fill(self, value: Any) -> None:
        self._refuse_copy()
        super().fill(value)

    def put(self, *args: Any, **named: Any) -> None:
        self._refuse_copy()
        super().put(*args, **named)

    def copy(self, order: Any = "C") -> Any:
        return np.array(self, order=order)

    def __reduce__(self) -> Any:
        return np.array(self).__reduce__()

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __str__(self) -> str:
        return str(self.view(np.ndarray))

    def _refuse_copy(self) -> None:
        if self.is_copy:
            raise ValueError(_COPY)

    def _catch_up(self, key: Any) -> None:
        """Values that were worked out are no view of the set, so they are written here too."""
        assert self.window is not None
        if not self.window.field.is_stored:
            own = self.view(np.ndarray)
            own.flags.writeable = True
            own[key] = self.window.read(key)


class ComputedArray(NDArrayOperatorsMixin):
    """Stands for the array of a field that is worked out from others, such as `matrix`.

    Indexing works out only the rows that it names. Any other use, or an edit by another way while
    this is alive, works out them all, so it keeps the values that it had when it was read.
    """

    __slots__ = ("__weakref__", "_whole", "_window")

    def __init__(self, window: Window) -> None:
        self._window = window
        self._whole: TrackedArray | None = None
        deferred, field = window.field.store.deferred, window.field
        deferred[field] = ref(self, lambda _: deferred.pop(field, None))

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return TrackedArray  # For isinstance(field, np.ndarray).

    def read_now(self) -> TrackedArray:
        if self._whole is None:
            field = self._window.field
            self._whole = TrackedArray.of(field.read(self._window.rows), self._window)
            field.store.deferred.pop(field, None)
        return self._whole

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._window.field.read(range(0)).shape[1:]

    def __len__(self) -> int:
        return len(self._window.rows)

    def __getitem__(self, key: Any) -> Any:
        if self._whole is not None:
            return self._whole[key]
        key = self._window.resolved(key)
        return _child(self._window, key, self._window.read(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(value) is ComputedArray:
            value = value.read_now()
        if self._whole is not None:
            self._whole[key] = value
        else:
            _assign(self._window, self._window.resolved(key), value)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if method == "at" and inputs[0] is self and self._whole is None:
            operands = list(map(_plain, inputs[2:]))
            return self._window.apply_at(ufunc, self._window.resolved(inputs[1]), *operands)
        return self.read_now().__array_ufunc__(ufunc, method, *inputs, **options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.read_now(), dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.read_now(), name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.read_now())

    def __bool__(self) -> bool:
        return bool(self.read_now())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce__()

    def __repr__(self) -> str:
        return repr(self.read_now())

    def __str__(self) -> str:
        return str(self.read_now())


def _child(window: Window | None, key: Any, result: Any) -> Any:
    if not isinstance(result, np.ndarray):
        return result
    if not result.size:
        return result.copy()
    return TrackedArray.of(result, window.part(key) if window and gives_view(key) else None)


def _assign(window: Window, key: Any, value: Any) -> None:
    given = value.window if type(value) is TrackedArray else None
    # The second half of `array[key] += x`: the first half has written it.
    just_edited = given is not None and given.steps is window.field.last_edited
    if not (just_edited and gives_view(key) and given == window.part(key)):
        window.assign(key, value)
    window.field.last_edited = None


def _plain(value: Any) -> Any:
    if type(value) is ComputedArray:
        value = value.read_now()
    return value.view(np.ndarray) if isinstance(value, TrackedArray) else value
