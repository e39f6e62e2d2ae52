"""A block's result in memory, through `fgdb.values/1`. `fgdb wrap` copies this code into each func.py."""

from __future__ import annotations

import array
import ctypes
import types
from collections.abc import Callable, Generator, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

from fgdb._abi import Call, Request
from fgdb._error import Error

# The names that NumPy and the module `array` have for FGDB_TYPE_I64 and FGDB_TYPE_F64.
NUMPY_TYPES = {1: "i8", 2: "f8"}
ARRAY_TYPES = {1: "q", 2: "d"}
# Fewer values than this take a few milliseconds, so Ctrl-C can wait for them and no thread is needed.
FEW_VALUES = 1 << 22
NoBytes = ctypes.c_char * 0


class LentColumn(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("labels", POINTER(c_char_p)),
        ("label_count", c_size_t),
        ("value_type", c_int32),
        ("rows", c_uint64),
    )


class Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("rows", c_size_t), ("value_type", c_int32))


OnColumn = CFUNCTYPE(None, py_object, POINTER(LentColumn))


class Values(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("columns", CFUNCTYPE(c_int32, POINTER(Request), OnColumn, py_object)),
        ("fill", CFUNCTYPE(c_int32, POINTER(Request), POINTER(Buffer), c_size_t)),
    )


class Column(NamedTuple):
    name: str
    value_type: int
    rows: int
    labels: list[str]


def _copy(lent: LentColumn) -> Column:
    name = lent.name.decode()
    if lent.value_type not in NUMPY_TYPES:
        raise Error(f"the column `{name}` has the unknown type {lent.value_type}")
    labels = [label.decode() for label in lent.labels[: lent.label_count]] if lent.label_count else []
    return Column(name, lent.value_type, lent.rows, labels)


def _receiver(columns: list[Column], raised: list[BaseException]) -> Generator[None, Any, None]:
    """Copies each column that is sent to it.

    ctypes discards an exception that leaves a callback, and Ctrl-C can strike a function before its first `try`.
    A generator is inside its `try` as soon as it resumes.
    """
    while True:
        try:
            while True:
                columns.append(_copy((yield)[0]))
        except GeneratorExit:
            return
        except BaseException as exception:
            raised.append(exception)


_SEND = OnColumn(types.GeneratorType.send)


def ask_columns(values: Values, call: Call) -> list[Column]:
    columns: list[Column] = []
    raised: list[BaseException] = []
    receiver = _receiver(columns, raised)
    next(receiver)
    refusal = call.make_here(values.columns, _SEND, receiver)
    if raised:
        raise raised[0]
    if refusal is not None:
        raise Error(refusal, kind="usage")
    return columns


def as_numpy_arrays(values: Values, call: Call, columns: Sequence[Column]) -> list[Any]:
    try:
        import numpy
    except ImportError:
        raise Error("`array` and `table` need NumPy", "install it, or call `lists`") from None
    arrays = _filled(values, call, columns, lambda rows, value_type: numpy.empty(rows, NUMPY_TYPES[value_type]))
    for place, column in enumerate(columns):
        if column.labels:
            arrays[place] = numpy.array(column.labels).take(arrays[place])
    return arrays


def as_lists(values: Values, call: Call, columns: Sequence[Column]) -> list[list[Any]]:
    arrays = _filled(values, call, columns, lambda rows, value_type: array.array(ARRAY_TYPES[value_type], [0]) * rows)
    return [
        [column.labels[place] for place in numbers] if column.labels else numbers.tolist()
        for column, numbers in zip(columns, arrays)
    ]


def _filled(values: Values, call: Call, columns: Sequence[Column], allocate: Callable[[int, int], Any]) -> list[Any]:
    total = sum([column.rows for column in columns])
    if len(columns) > 1 and total >= FEW_VALUES:
        # A system may grant each column by itself, and end the process once they are filled.
        allocate(total, columns[0].value_type)
    arrays = []
    buffers = (Buffer * len(columns))()
    for place, column in enumerate(columns):
        arrays.append(allocate(column.rows, column.value_type))
        buffers[place] = Buffer(ctypes.addressof(NoBytes.from_buffer(arrays[place])), column.rows, column.value_type)
    if total < FEW_VALUES:
        failure = call.make_here(values.fill, buffers, len(arrays))
    else:
        # The function holds the arrays, since a second Ctrl-C leaves the block running.
        failure = call.make(lambda request: values.fill(request, buffers, len(arrays)))
    if failure is not None:
        raise Error(failure)
    return arrays
