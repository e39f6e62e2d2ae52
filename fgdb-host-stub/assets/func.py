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
from typing import Any, NoReturn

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
    table: Table = entry().contents
    if table.abi_major != 1:
        raise BlockError(f"the block has ABI major version {table.abi_major}, not 1")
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


def _draw_seed(seed: dict[str, Any]) -> str:
    """Below 2^53 where the manifest allows it, since JSON clients round larger numbers."""
    if seed.get("choices"):
        return str(secrets.choice(seed["choices"]))
    least, most = float(seed.get("min", "-inf")), float(seed.get("max", "inf"))
    low, high = (int(min(max(end, least), most)) for end in (0, 2**53 - 1))
    return str(low + secrets.randbelow(high - low + 1))


def _log(_ctx: int, level: int, message: bytes | None) -> None:
    if level >= 1:
        text = (message or b"").decode("utf-8", "replace")
        print(text, file=sys.stdout if level == 1 else sys.stderr)


def _interruptibly(call: Callable[[], int], interrupted: threading.Event) -> int:
    """An exception raised in a callback would be lost, so Ctrl-C only sets the event meanwhile."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return call()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        return call()
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def run(
    output: str | os.PathLike[str], inputs: Sequence[str | os.PathLike[str]] = (), **params: object
) -> dict[str, str]:
    """Runs the block into the folder `output`. Returns the parameters, a drawn seed among them."""
    notation = describe()
    takes = len([name for name in notation.partition("(")[2].rstrip(") ").split(",") if name.strip()])
    if isinstance(inputs, (str, os.PathLike)):
        inputs = [inputs]
    if takes == 0 and inputs:
        print(f"warning: {notation} takes no input, so -i is ignored", file=sys.stderr)
        inputs = []
    if len(inputs) != takes:
        raise BlockError(f"{notation} takes {takes} input(s), not {len(inputs)}")
    given = {name: str(value) for name, value in params.items() if value is not None}
    for parameter in manifest()["parameters"]:
        if parameter["name"] == "seed" and "seed" not in given:
            given["seed"] = _draw_seed(parameter)

    errors: list[bytes] = []
    interrupted = threading.Event()
    host = Host(
        struct_size=ctypes.sizeof(Host),
        log=Log(_log),
        cancelled=Cancelled(lambda _ctx: interrupted.is_set()),
        set_error=SetError(lambda _ctx, message: errors.append(message or b"")),
    )
    request = Request(
        ctypes.sizeof(Request),
        _utf8(os.path.abspath(output)),
        (c_char_p * len(inputs))(*(_utf8(os.path.abspath(path)) for path in inputs)),
        len(inputs),
        (Param * len(given))(*(Param(_utf8(name), _utf8(value)) for name, value in given.items())),
        len(given),
        ctypes.pointer(host),
    )
    os.makedirs(output, exist_ok=True)
    status = _interruptibly(lambda: int(_table().run(ctypes.byref(request))), interrupted)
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
    output, inputs = params.pop("output"), params.pop("input") or []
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
