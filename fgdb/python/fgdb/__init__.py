"""FGDB records how research data was made. This module drives the `fgdb` command, and loads native blocks."""

from __future__ import annotations

import html
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fgdb._command import call, locate_store
from fgdb._error import Error
from fgdb._installed import installed_file
from fgdb._native import NativeBlock

if TYPE_CHECKING:
    import pandas

__all__ = ["Block", "Error", "Finding", "NativeBlock", "Store", "include_dir", "load"]

# A traceback shows this name.
Error.__module__ = __name__


def load(path: str | os.PathLike[str]) -> NativeBlock:
    """Loads a block's library, or its folder, into this process. "f0" is the one that came with this module."""
    if path == "f0":
        path = installed_file("libf0_plugin.so", "libf0_plugin.dylib", "f0_plugin.dll")
    return NativeBlock.load(path)


def include_dir() -> str:
    """The folder that holds fgdb_block.h, for a C compiler's `-I`."""
    return str(installed_file("fgdb_block.h").parent)


@dataclass(frozen=True)
class Block:
    """A stored function or data block. Two are equal if they have the same code. As a path, it is its folder."""

    name: str = field(compare=False)
    code: str
    path: Path = field(compare=False, repr=False)
    """Its folder, whose files are read-only."""
    function: str | None = field(compare=False)
    """The name of the function that made it, or None if it was added."""
    params: dict[str, str] = field(compare=False)
    """The parameters of that run, a drawn seed among them. Each value is text."""
    labels: dict[str, str] = field(compare=False, repr=False)
    """For a member of a family, the value of each index."""

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Finding:
    """A name that is out of date or in conflict, or a family that lacks members."""

    name: str
    reason: str


def _block(line: dict[str, Any]) -> Block:
    # `show` has the run within the block, and the other commands have the block within the run.
    run = line.get("run", line)
    return Block(
        name=line["name"],
        code=line["code"],
        path=Path(line["path"]),
        function=run.get("function"),
        params=run.get("params") or {},
        labels=line.get("labels") or run.get("labels") or {},
    )


def _text(reference: str | Block) -> str:
    return reference.code if isinstance(reference, Block) else reference


class Store:
    """A folder of blocks with their history. With no path, it is the store that the `fgdb` command would use.

    A store that is not there is created by the first write.
    """

    # Without this, Python would iterate by asking for store[0], store[1] and so on.
    __iter__ = None

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = locate_store(path)

    def add_function(self, path: str | os.PathLike[str], name: str | None = None) -> Block:
        """Registers a copy of a folder with func.py or block.json, of a .py or .R file, or of a shared library."""
        return self._add("function", path, name)

    def add_data(self, path: str | os.PathLike[str], name: str | None = None) -> Block:
        """Registers a copy of a file or a folder. A .csv file is stored as data.csv."""
        return self._add("data", path, name)

    def _add(self, category: str, path: str | os.PathLike[str], name: str | None) -> Block:
        naming = [] if name is None else [f"--name={name}"]
        (line,) = call(self.path, "add-block", f"--{category}={os.fspath(path)}", *naming)
        return _block(line)

    def run(
        self, operations: str | os.PathLike[str], *, jobs: int = 1, reuse: bool = False, keep_going: bool = False
    ) -> list[Block]:
        """Runs lines such as `y=f(x)`, or the file at a path. Returns the results in the order in which they finished.

        The paths of `function` and `data` lines start from the file's folder, or else from the current one. After a
        failure or Ctrl-C, the steps that had finished stay recorded.
        """
        flags = [f"--jobs={jobs}"]
        if reuse:
            flags.append("--reuse")
        if keep_going:
            flags.append("--keep-going")
        if isinstance(operations, str) and not os.path.isfile(operations):
            lines = call(self.path, "run", "--input=-", *flags, stdin=operations)
        else:
            lines = call(self.path, "run", f"--input={os.path.abspath(operations)}", *flags)
        return [_block(line) for line in lines]

    def __getitem__(self, reference: str | Block) -> Block:
        """The block of a name, a member such as `x[10,7]`, an earlier version such as `y~1`, or a code."""
        lines = call(self.path, "show", "--", _text(reference))
        if "family" in lines[0]:
            raise Error(f"`{reference}` is not a single block", "`members` gives the members of a family")
        return _block(lines[0])

    def members(self, family: str) -> list[Block]:
        """The members of a family such as `x`, or of a part of one such as `x[10,*]`, in sweep order.

        It is an error if one of them is missing or dropped, since a mean over the rest would be wrong.
        """
        pattern = family if "[" in family else f"{family}[*]"
        lines = call(self.path, "show", "--", pattern, is_quiet=True)
        if "missing" in lines[-1]:
            raise Error(lines[-1]["reason"], lines[-1]["hint"], "not_found")
        for line in lines:
            if line.get("dropped"):
                hint = "run its line again with `--reuse`, which computes it"
                raise Error(f"`{line['name']}` was dropped", hint, "not_found")
        return [_block(line) for line in lines]

    def table(self, family: str | Block) -> pandas.DataFrame:
        """The table of a result such as `y` or `y/FILE`, or the tables of a family such as `c` or `c[10,*]` as one.

        A family's table starts with a column for each index.
        """
        from fgdb._table import data_frame

        pieces = call(self.path, "__table", "--", _text(family))
        return data_frame("".join(piece["text"] for piece in pieces), len(pieces[0]["indices"]))

    def status(self) -> list[Finding]:
        """What `fgdb status` lists. It is empty if every named result is up to date."""
        return [Finding(line["name"], line["reason"]) for line in call(self.path, "status", is_quiet=True)]

    def lineage(self, reference: str | Block) -> list[Block]:
        """A block and all that it was computed from, newest first."""
        return [_block(line) for line in call(self.path, "log", "--", _text(reference), is_quiet=True)]

    def __repr__(self) -> str:
        return f"fgdb.Store({str(self.path)!r})"

    def _repr_html_(self) -> str | None:
        """Jupyter shows the graph page. In its frame it cannot reach the notebook."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "page.html")
            try:
                call(self.path, "graph", f"--output={file}", is_quiet=True)
            except Error as error:
                if error.kind == "not_found":
                    return None
                raise
            page = html.escape(file.read_text(encoding="utf-8"))
        style = "width: 100%; height: 640px; border: 1px solid #ccc"
        return f'<div><iframe title="FGDB" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe></div>'
