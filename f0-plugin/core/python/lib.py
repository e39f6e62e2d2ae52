"""f0's functions, on the native library in this folder. Written by `fgdb wrap`."""

from __future__ import annotations

import functools
import operator
import os
import secrets
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING or not __package__:
    import func
else:
    from . import func

HEADER = "data"


def generate_random_numbers(count: int) -> list[int]:
    """That many integers, from 0 to 999, whatever `fgdb wrap --set` has fixed."""
    return _plain_block().lists(n=count)[HEADER]


def save_data_to_csv(data: Iterable[int], filepath: str | os.PathLike[str]) -> None:
    """Saves integers under the header `data`. Any other value is a TypeError, and nothing is written."""
    _replace(Path(filepath), _table(data))


def load_data_from_csv(filepath: str | os.PathLike[str]) -> list[int]:
    """Takes a column of integers as `f0 --show` does. For any other file it raises func.BlockError, with the line."""
    # A missing file is a FileNotFoundError, as everywhere in Python.
    os.stat(filepath)
    with tempfile.TemporaryDirectory() as folder:
        func.block().extension("f0.read/1").run(folder, path=os.fsdecode(filepath))
        with open(Path(folder, "data.csv"), "rb") as file:
            file.readline()
            return list(map(int, file))


def display_data(data: Iterable[int]) -> None:
    """Prints the header and every value."""
    print(_table(data), end="")


def write_function_notation(filepath: str | os.PathLike[str]) -> None:
    """Writes `y=f0()`."""
    _replace(Path(filepath), f"{func.describe()}\n")


@functools.lru_cache(maxsize=None)
def _plain_block() -> func.NativeBlock:
    """The library by itself, without the parameters in block.json."""
    return func.NativeBlock.load(func.block().path)


def _table(data: Iterable[int]) -> str:
    return f"{HEADER}\n" + "".join(f"{operator.index(value):d}\n" for value in data)


def _replace(path: Path, text: str) -> None:
    """After a failure an earlier file is as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".f0-{secrets.token_hex(4)}.tmp")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
