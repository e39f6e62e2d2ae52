"""fgdb_block.h in ctypes, and one call through it. `fgdb wrap` copies this code into each func.py."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p, py_object
from pathlib import Path
from typing import Any, TextIO

from fgdb._error import Error

LOG_INFO = 1
LOG_LABELS = {LOG_INFO: "", 2: "warning: "}
REPORT_SECONDS = 0.1

# The `ctx` of each callback is its `Call`.
Log = CFUNCTYPE(None, py_object, c_int32, c_char_p)
Progress = CFUNCTYPE(None, py_object, c_uint64, c_uint64)
Cancelled = CFUNCTYPE(c_int32, py_object)
SetError = CFUNCTYPE(None, py_object, c_char_p)


class Host(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("ctx", c_void_p),
        ("log", Log),
        ("progress", Progress),
        ("cancelled", Cancelled),
        ("set_error", SetError),
        ("get_extension", c_void_p),
    )


class Param(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p))


class Request(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("output_dir", c_char_p),
        ("inputs", POINTER(c_char_p)),
        ("input_count", c_size_t),
        ("params", POINTER(Param)),
        ("param_count", c_size_t),
        ("host", POINTER(Host)),
    )


Run = CFUNCTYPE(c_int32, POINTER(Request))


class Table(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("abi_major", c_uint16),
        ("abi_minor", c_uint16),
        ("describe", CFUNCTYPE(c_char_p)),
        ("manifest", CFUNCTYPE(c_char_p)),
        ("run", Run),
        ("get_extension", CFUNCTYPE(c_void_p, c_char_p)),
    )


class Validate(ctypes.Structure):
    _fields_ = (("struct_size", c_uint32), ("validate", Run))


# The size and the time of each library's file when it was loaded.
_stamps: dict[Path, tuple[int, int]] = {}


def load_table(library: Path) -> Table:
    """`library` is absolute. It is never unloaded, so the system would go on giving its old code."""
    try:
        status = library.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        if _stamps.get(library, stamp) != stamp:
            raise Error(f"{library} has changed since this process loaded it", "restart Python, or Jupyter's kernel")
        loaded = ctypes.CDLL(str(library))
        _stamps[library] = stamp
        entry = loaded.fgdb_function_block_v1
    except FileNotFoundError as error:
        raise Error(f"cannot load the block: {error}", kind="not_found") from None
    except (OSError, AttributeError) as error:
        raise Error(f"cannot load the block (is it one, and built for this system?): {error}") from None
    entry.restype = c_void_p
    address = entry()
    if not address:
        raise Error("the block's entry symbol returned NULL")
    return table_at(address)


def table_at(address: int) -> Table:
    table = Table.from_address(address)
    if table.abi_major != 1:
        raise Error(f"the block has ABI major version {table.abi_major}, not 1")
    least_size = ctypes.sizeof(Table)
    if table.struct_size < least_size:
        raise Error(f"the block's struct_size is {table.struct_size}, below the {least_size} of ABI 1")
    for name in ("describe", "manifest", "run"):
        if not getattr(table, name):
            raise Error(f"`{name}` in the block's table is NULL")
    return table


def say(text: str, stream: TextIO | None) -> None:
    """A stream that is closed, or that cannot show a character, must not fail a run."""
    if stream is None or getattr(stream, "closed", False):
        return
    encoding = getattr(stream, "encoding", None) or "utf-8"
    with contextlib.suppress(OSError):
        print(text.encode(encoding, "replace").decode(encoding), file=stream)


def _utf8(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"{text!r} holds a NUL character", kind="usage")
    return text.encode("utf-8", "surrogateescape")


_LOG = Log(lambda call, level, message: call.messages.append((level, message)))
_PROGRESS = Progress(lambda call, done, total: call.reports.append((done, total)))
_CANCELLED = Cancelled(lambda call: call.is_cancelled)
_SET_ERROR = SetError(lambda call, message: setattr(call, "error", message))


class Call:
    """A request for a block, and what its callbacks have said."""

    def __init__(self, output: str, inputs: Sequence[str], params: Mapping[str, str]) -> None:
        self.is_cancelled = False
        self.error: bytes | None = None
        self.messages: collections.deque[tuple[int, bytes | None]] = collections.deque()
        # A report that has not been passed on yet is replaced by the next.
        self.reports: collections.deque[tuple[int, int]] = collections.deque(maxlen=1)
        self.status: int | None = None
        self.host = Host(ctypes.sizeof(Host), id(self), _LOG, set_error=_SET_ERROR)
        paths = (c_char_p * len(inputs))(*map(_utf8, inputs)) if inputs else None
        pairs = (Param * len(params))(*[Param(_utf8(name), _utf8(value)) for name, value in params.items()])
        self.request = Request(
            ctypes.sizeof(Request), _utf8(output), paths, len(inputs), pairs, len(params), ctypes.pointer(self.host)
        )

    def make_here(self, function: Any, *arguments: object) -> str | None:
        """Makes a short call on this thread. Returns the block's message if it fails."""
        self._work(function, *arguments)
        self._pass_on(None)
        return self._failure()

    def make(self, function: Any, progress: Callable[[int, int], object] | None = None) -> str | None:
        """The same on a thread of its own, since only Python code can be interrupted.

        Any exception here, such as Ctrl-C, cancels the call.
        """
        self.host.progress = _PROGRESS
        self.host.cancelled = _CANCELLED
        has_ended = threading.Event()

        def work() -> None:
            try:
                self._work(function)
            finally:
                has_ended.set()

        thread = threading.Thread(target=work, daemon=True)
        try:
            thread.start()
            while not has_ended.wait(REPORT_SECONDS):
                self._pass_on(progress)
        except BaseException:
            self.is_cancelled = True
            # The block removes its temporary files first. A second Ctrl-C leaves it running.
            while thread.is_alive() and not has_ended.wait(REPORT_SECONDS):
                pass
            raise
        self._pass_on(progress)
        return self._failure()

    def _failure(self) -> str | None:
        if self.status == 0:
            return None
        if self.error is None:
            return f"the block returned status {self.status} without a message"
        return self.error.decode("utf-8", "replace")

    def _work(self, function: Any, *arguments: object) -> None:
        self.status = None
        try:
            self.status = function(self.request, *arguments)
        except OSError as crash:
            # On Windows, ctypes catches an access violation.
            self.error = os.fsencode(f"the block crashed: {crash}")

    def _pass_on(self, progress: Callable[[int, int], object] | None) -> None:
        for _ in range(len(self.messages)):
            level, message = self.messages.popleft()
            if level >= LOG_INFO:
                text = LOG_LABELS.get(level, "error: ") + (message or b"").decode("utf-8", "replace")
                say(text, sys.stdout if level == LOG_INFO else sys.stderr)
        if progress is not None and self.reports:
            progress(*self.reports.pop())
