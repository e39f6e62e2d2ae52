"""Runs the native FGDB block in this folder. Written by `fgdb wrap`.

As a command:  python func.py -o OUTPUT [-i INPUT ...] [parameters]
From Python:   func.run("out", n=10)

It needs Python 3.8 or later, and only the standard library.
"""

from __future__ import annotations

import argparse
import functools
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, TextIO

from fgdb._abi import say
from fgdb._error import Error
from fgdb._native import Folder, NativeBlock

__all__ = ["BlockError", "NativeBlock", "block", "describe", "manifest", "run"]

BlockError = Error

SHOWN_ROWS = 20
SHOWN_CHARS_OF_A_ROW = 200
# `fgdb import` reads this file.
PARAMETERS_FILE = "fgdb-parameters.json"


@functools.lru_cache(maxsize=None)
def block() -> NativeBlock:
    """The block, as `fgdb.load` gives it."""
    return NativeBlock.load(Path(__file__).resolve().parent)


def describe() -> str:
    """The block's notation, such as `y=f0()`."""
    return block().notation


def manifest() -> dict[str, Any]:
    """The block's version, summary and parameters."""
    return block().manifest


def run(output: Folder, inputs: Folder | Sequence[Folder] = (), **params: object) -> dict[str, str]:
    """Runs the block into the folder `output`. Returns the parameters, a drawn seed among them."""
    return _run(output, inputs, params)


def _run(output: Folder, inputs: Folder | Sequence[Folder], params: dict[str, object]) -> dict[str, str]:
    given = block().call(output, _taken_inputs(inputs), params)
    _record(Path(output), given)
    return given


def _taken_inputs(inputs: Folder | Sequence[Folder]) -> Folder | Sequence[Folder]:
    """The Python FGDB gives every function an input."""
    if block().input_count == 0 and inputs:
        say(f"warning: {describe()} takes no input, so -i is ignored", sys.stderr)
        return []
    return inputs


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(description=f"{describe()}: {manifest()['summary']}".replace("%", "%%"), allow_abbrev=False)
        self.add_argument("-o", "--output", required=True, help="The folder for the result")
        self.add_argument("-i", "--input", nargs="+", action="extend", help="The input folders")
        self.parameter_flags: list[str] = []
        for parameter in block().parameters:
            names = [parameter["name"], *parameter.get("aliases", [])]
            flags = [f"-{name}" for name in names if len(name) == 1] + [f"--{name}" for name in names]
            default = block().fixed.get(names[0], parameter.get("default"))
            text = parameter["help"] + ("" if default is None else f" (default: {default})")
            self.add_argument(*flags, dest=names[0], help=text.replace("%", "%%"))
            self.parameter_flags += flags

    def parse(self, words: Sequence[str]) -> dict[str, Any]:
        """Joins each parameter's flag with its value, since argparse takes `-1e3` for a flag."""
        flags = [*self.parameter_flags, "-o", "--output", "-i", "--input", "-h", "--help"]
        joined: list[str] = []
        for word in words:
            if joined and joined[-1] in self.parameter_flags and word.partition("=")[0] not in flags:
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return vars(self.parse_args(joined))

    def error(self, message: str) -> NoReturn:
        """FGDB has exit status 1 for bad usage, where argparse has 2."""
        self.print_usage(sys.stderr)
        self.exit(1, f"error: {message}\n")


class _Signalled(BaseException):
    """A signal that ends the process, once the block has removed its temporary files."""


def _raise_signalled(number: int, _frame: object) -> NoReturn:
    raise _Signalled(number)


def _record(output: Path, params: dict[str, str]) -> None:
    """The Python FGDB stores no parameters, so they go beside a result of its store.

    With the result's code in it, the file does not speak for another result into which it is copied.
    """
    # A step of `fgdb` has a system.json too, but a folder whose name would differ in a replay.
    is_step_of_fgdb = output.resolve().parent.name == ".fgdb-staging"
    if params and (output / "system.json").is_file() and not is_step_of_fgdb:
        record = {"result": output.resolve().name, "function": describe(), "parameters": params}
        (output / PARAMETERS_FILE).write_bytes(f"{json.dumps(record, indent=2)}\n".encode())


def _identity_of(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None


def _report(output: Path, params: dict[str, str], earlier_table: tuple[int, int] | None) -> None:
    shown = ", ".join(f"{name}={value}" for name, value in params.items())
    say(f"{describe()} wrote its result to {output}" + (f" ({shown})" if shown else ""), sys.stdout)
    table = output / "data.csv"
    if _identity_of(table) in (None, earlier_table):
        return
    with open(table, encoding="utf-8-sig", errors="replace") as file:
        for _ in range(1 + SHOWN_ROWS):
            row = file.readline(SHOWN_CHARS_OF_A_ROW)
            if row:
                say(row.rstrip("\n"), sys.stdout)
            if not row.endswith("\n"):
                break
        if file.read(1):
            say(f"... (the rest is in {table})", sys.stdout)


def _run_command(words: Sequence[str]) -> None:
    parser = _Parser()
    params = parser.parse(words)
    output = params.pop("output")
    inputs = params.pop("input") or []
    earlier_table = _identity_of(Path(output, "data.csv"))
    try:
        given = _run(output, inputs, params)
    except Error as error:
        if error.kind == "usage":
            parser.error(str(error))
        raise
    _report(Path(output), given, earlier_table)


def _flush_or_discard(stream: TextIO | None) -> None:
    """If Python cannot flush a stream as it ends, it changes the exit status."""
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _raise_signalled)
    try:
        _run_command(sys.argv[1:])
    except (Error, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("error: cancelled")
    except _Signalled as signalled:
        signal.signal(signalled.args[0], signal.SIG_DFL)
        signal.raise_signal(signalled.args[0])
    finally:
        _flush_or_discard(sys.stdout)
        _flush_or_discard(sys.stderr)


if __name__ == "__main__":
    main()
