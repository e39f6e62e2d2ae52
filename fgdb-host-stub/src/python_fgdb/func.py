"""Runs the native FGDB block in this folder. Written by `fgdb wrap`.

As a command:  python func.py -o OUTPUT [-i INPUT ...] [parameters]
From Python:   func.run("out", n=10)

It needs Python 3.8 or later, and only the standard library.
"""

from __future__ import annotations

import argparse
import ctypes
import functools
import json
import os
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_size_t, c_uint16, c_uint32, c_void_p
from pathlib import Path
from typing import Any, NoReturn, Union

Folder = Union[str, "os.PathLike[str]"]

# `fgdb wrap` fills these in. A block that takes no seed has neither choices nor a range.
INPUT_COUNT = 0
SEED_RANGE = range(0)
SEED_CHOICES: list[str] = []

Log = CFUNCTYPE(None, c_void_p, c_int32, c_char_p)
Cancelled = CFUNCTYPE(c_int32, c_void_p)
SetError = CFUNCTYPE(None, c_void_p, c_char_p)


class Host(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("ctx", c_void_p),
        ("log", Log),
        ("progress", c_void_p),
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


class Table(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("abi_major", c_uint16),
        ("abi_minor", c_uint16),
        ("describe", CFUNCTYPE(c_char_p)),
        ("manifest", CFUNCTYPE(c_char_p)),
        ("run", CFUNCTYPE(c_int32, POINTER(Request))),
        ("get_extension", c_void_p),
    )


class BlockError(Exception):
    """The block cannot be loaded, or its run failed."""


@functools.lru_cache(maxsize=None)
def _table() -> Table:
    folder = Path(__file__).resolve().parent
    try:
        library = json.loads((folder / "block.json").read_bytes())["library"]
        entry = ctypes.CDLL(str(folder / library)).fgdb_function_block_v1
    except (OSError, ValueError, LookupError, AttributeError) as error:
        raise BlockError(f"cannot load the block (is it built for this system?): {error}") from None
    entry.restype = POINTER(Table)
    pointer = entry()
    if not pointer:
        raise BlockError("the block's entry symbol returned NULL")
    table: Table = pointer.contents
    if table.abi_major != 1:
        raise BlockError(f"the block has ABI major version {table.abi_major}, not 1")
    least_size = ctypes.sizeof(Table)
    if table.struct_size < least_size:
        raise BlockError(f"the block's struct_size is {table.struct_size}, below the {least_size} of ABI 1")
    for name in ("describe", "manifest", "run"):
        if not getattr(table, name):
            raise BlockError(f"`{name}` in the block's table is NULL")
    return table


def describe() -> str:
    """The block's notation, such as `y=f0()`."""
    return str(_table().describe(), "utf-8")


def manifest() -> dict[str, Any]:
    """The block's version, summary and parameters."""
    return dict(json.loads(_table().manifest()))


def _utf8(text: object) -> bytes:
    if "\0" in str(text):
        raise BlockError(f"{text!r} holds a NUL character")
    return str(text).encode("utf-8", "surrogateescape")


def _draw_seed() -> str:
    if SEED_CHOICES:
        return secrets.choice(SEED_CHOICES)
    return str(SEED_RANGE.start + secrets.randbelow(SEED_RANGE.stop - SEED_RANGE.start))


def _log(_ctx: int, level: int, message: bytes | None) -> None:
    if level >= 1:
        text = (message or b"").decode("utf-8", "replace")
        print(text, file=sys.stdout if level == 1 else sys.stderr)


def _interruptibly(call: Callable[[], int], interrupted: threading.Event) -> int:
    """Holds back a signal that would end the process, until the block has removed its temporary files."""
    if threading.current_thread() is not threading.main_thread():
        return call()
    received: list[int] = []

    def hold_back(number: int, _frame: object) -> None:
        received.append(number)
        interrupted.set()

    ending = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    usual = (signal.SIG_DFL, signal.default_int_handler)
    before = {number: signal.signal(number, hold_back) for number in ending if signal.getsignal(number) in usual}
    try:
        return call()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _input_folders(inputs: Folder | Sequence[Folder]) -> Sequence[Folder]:
    if isinstance(inputs, (str, os.PathLike)):
        inputs = [inputs]
    if INPUT_COUNT == 0 and inputs:
        print(f"warning: {describe()} takes no input, so -i is ignored", file=sys.stderr)
        return []
    if len(inputs) != INPUT_COUNT:
        raise BlockError(f"{describe()} takes {INPUT_COUNT} input(s), not {len(inputs)}")
    return inputs


def _identity(path: Path) -> object:
    """The same for every name of a folder. Some drives give their files no number."""
    if path.exists() and path.stat().st_ino:
        return path.stat().st_dev, path.stat().st_ino
    return path


def _lies_in(path: Folder, folder: Folder) -> bool:
    real_path, real_folder = (Path(os.path.realpath(os.path.abspath(one))) for one in (path, folder))
    return _identity(real_folder) in map(_identity, [real_path, *real_path.parents])


def _refuse_overlap(output: Folder, inputs: Sequence[Folder]) -> None:
    for folder in inputs:
        if _lies_in(output, folder) or _lies_in(folder, output):
            raise BlockError(f"the output {output} overlaps the input {folder}; name a folder of its own")


def _request(output: Folder, inputs: Sequence[Folder], params: dict[str, str], host: Host) -> Request:
    paths = [_utf8(os.path.abspath(path)) for path in inputs]
    pairs = [Param(_utf8(name), _utf8(value)) for name, value in params.items()]
    return Request(
        struct_size=ctypes.sizeof(Request),
        output_dir=_utf8(os.path.abspath(output)),
        inputs=(c_char_p * len(paths))(*paths),
        input_count=len(paths),
        params=(Param * len(pairs))(*pairs),
        param_count=len(pairs),
        host=ctypes.pointer(host),
    )


def run(output: Folder, inputs: Sequence[Folder] = (), **params: object) -> dict[str, str]:
    """Runs the block into the folder `output`. Returns the parameters, a drawn seed among them."""
    table = _table()
    given = {name: str(value) for name, value in params.items() if value is not None}
    if "seed" not in given and (SEED_RANGE or SEED_CHOICES):
        given["seed"] = _draw_seed()

    errors: list[bytes] = []
    interrupted = threading.Event()
    host = Host(
        struct_size=ctypes.sizeof(Host),
        log=Log(_log),
        cancelled=Cancelled(lambda _ctx: interrupted.is_set()),
        set_error=SetError(lambda _ctx, message: errors.append(message or b"")),
    )
    inputs = _input_folders(inputs)
    _refuse_overlap(output, inputs)
    request = _request(output, inputs, given, host)
    os.makedirs(output, exist_ok=True)
    status = _interruptibly(lambda: int(table.run(ctypes.byref(request))), interrupted)
    if interrupted.is_set():
        raise KeyboardInterrupt
    if status != 0:
        raise BlockError(errors[-1].decode("utf-8", "replace") if errors else f"status {status}")
    return given


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """FGDB has exit status 1 for bad usage, where argparse has 2."""
        self.print_usage(sys.stderr)
        self.exit(1, f"error: {message}\n")


def _parser() -> _Parser:
    parser = _Parser(description=f"{describe()}: {manifest()['summary']}", allow_abbrev=False)
    parser.add_argument("-o", "--output", required=True, help="The folder for the result")
    parser.add_argument("-i", "--input", nargs="+", action="extend", help="The input folders")
    for parameter in manifest()["parameters"]:
        names = [parameter["name"], *parameter.get("aliases", [])]
        flags = [("-" if len(name) == 1 else "--") + name for name in names]
        default = f" (default: {parameter['default']})" if "default" in parameter else ""
        parser.add_argument(*flags, dest=names[0], help=(parameter["help"] + default).replace("%", "%%"))
    return parser


def main() -> None:
    try:
        parser = _parser()
    except BlockError as error:
        sys.exit(f"error: {error}")
    params = vars(parser.parse_args())
    output = params.pop("output")
    inputs = params.pop("input") or []
    try:
        given = run(output, inputs, **params)
    except (BlockError, OSError) as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        sys.exit("error: cancelled")
    shown = ", ".join(f"{name}={value}" for name, value in given.items())
    report = f"{describe()} wrote its result to {output}" + (f" ({shown})" if shown else "")
    # A console that cannot show the folder's name must not fail a run that is done.
    encoding = sys.stdout.encoding or "utf-8"
    print(report.encode(encoding, "replace").decode(encoding))


if __name__ == "__main__":
    main()
