"""A native block in this process. `fgdb wrap` copies this code into each func.py."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import json
import math
import os
import re
import secrets
import threading
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, Union

from fgdb._abi import Call, Table, Validate, load_table, table_at
from fgdb._error import Error
from fgdb._values import Column, Values, as_lists, as_numpy_arrays, ask_columns

Folder = Union[str, "os.PathLike[str]"]

# JSON clients round larger seeds, and a float may have been rounded to a larger integer.
MAX_SAFE = 2**53 - 1
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
# Such an item would not read back from a list: it has a comma of any kind, a quote or a space at an end, or brackets
# around it.
NEEDS_QUOTES = re.compile(r"[,\uff0c\u3001]|^[\s\"'\uff02\uff07\u2018-\u201d]|\s$|^[\[\uff3b].*[\]\uff3d]$")


class NativeBlock:
    """A block whose code runs in this process. If it crashes, so does Python."""

    def __init__(self, table: Table, path: Path, fixed: Mapping[str, str]) -> None:
        self._table = table
        self.path = path
        """The file of its library."""
        self.fixed = dict(fixed)
        """The parameters that `fgdb wrap --set` has fixed. A call may give other values."""
        self._values = self._values_extension()
        self._of_thread = threading.local()
        try:
            self.notation = str(table.describe(), "utf-8")
            self.manifest: dict[str, Any] = json.loads(table.manifest())
            self.parameters: list[dict[str, Any]] = self.manifest["parameters"]
            """For each, its `name`, `type` and `help`, and any `default`, `min`, `max` and `choices`."""
            self._declared = {parameter["name"]: parameter for parameter in self.parameters}
            self.input_count = _count_inputs(self.notation)
        except (TypeError, ValueError, LookupError) as error:
            raise Error(f"{path} has a malformed notation or manifest: {error}", "`fgdb check` says more") from None

    @classmethod
    def load(cls, path: Folder) -> NativeBlock:
        """Loads a library, or the one that a folder's block.json names."""
        library = Path(path).resolve()
        fixed = {}
        if library.is_dir():
            try:
                declared = json.loads((library / "block.json").read_bytes())
                library /= declared["library"]
                fixed = declared.get("set", {})
            except (OSError, ValueError, LookupError, TypeError):
                raise Error(f"{path} has no block.json that names a library") from None
        return cls(load_table(library), library, fixed)

    def extension(self, name: str) -> NativeBlock:
        """An extension that is itself a block's table, as f0's `f0.read/1` is."""
        address = self._extension_address(name)
        if not address:
            raise Error(f"{self.path} does not offer `{name}`", kind="not_found")
        return NativeBlock(table_at(address), self.path, {})

    def run(
        self,
        output: Folder,
        inputs: Folder | Sequence[Folder] = (),
        *,
        progress: Callable[[int, int], object] | None = None,
        **params: object,
    ) -> dict[str, str]:
        """Runs it into the folder `output`. Returns the parameters, a drawn seed among them.

        `progress` gets the work done and the total, up to ten times a second. Ctrl-C cancels the run.
        """
        return self.call(output, inputs, params, progress)

    def call(
        self,
        output: Folder,
        inputs: Folder | Sequence[Folder],
        params: Mapping[str, object],
        progress: Callable[[int, int], object] | None = None,
    ) -> dict[str, str]:
        """The same as `run`, for parameters of any name."""
        inputs = self._input_list(inputs)
        _check_folders(output, inputs)
        given = self._complete(params)
        self._validate(given)
        call = Call(str(Path(output).absolute()), [str(Path(folder).absolute()) for folder in inputs], given)
        with _created(Path(output)):
            failure = call.make(self._table.run, progress)
            if failure is not None:
                raise Error(failure)
        return given

    def array(self, *, inputs: Folder | Sequence[Folder] = (), **params: object) -> Any:
        """Its one column as a NumPy array, with no file. Ctrl-C cancels the call."""
        values, call, columns = self._prepare(inputs, params)
        if len(columns) != 1:
            raise Error(f"these parameters give {len(columns)} columns, not one", "`table` gives them all", "usage")
        return as_numpy_arrays(values, call, columns)[0]

    def table(self, *, inputs: Folder | Sequence[Folder] = (), **params: object) -> dict[str, Any]:
        """A NumPy array for each column, by its name. pandas and Polars take such a dict."""
        values, call, columns = self._prepare(inputs, params)
        return dict(zip([column.name for column in columns], as_numpy_arrays(values, call, columns)))

    def lists(self, *, inputs: Folder | Sequence[Folder] = (), **params: object) -> dict[str, list[Any]]:
        """The same as `table` with plain lists, which need no NumPy."""
        values, call, columns = self._prepare(inputs, params)
        return dict(zip([column.name for column in columns], as_lists(values, call, columns)))

    @property
    def last_seed(self) -> int | str | None:
        """The seed of this thread's last call, given or drawn."""
        seed: str | None = getattr(self._of_thread, "seed", None)
        return int(seed) if seed is not None and seed.isdecimal() else seed

    def __repr__(self) -> str:
        return f"<{self.notation} from {self.path}>"

    def _prepare(
        self, inputs: Folder | Sequence[Folder], params: Mapping[str, object]
    ) -> tuple[Values, Call, list[Column]]:
        if self._values is None:
            raise Error(f"{self.notation} gives no values in memory", "`run` writes its files", "not_found")
        folders = [str(Path(folder).absolute()) for folder in self._input_list(inputs)]
        call = Call("", folders, self._complete(params))
        return self._values, call, ask_columns(self._values, call)

    def _input_list(self, inputs: Folder | Sequence[Folder]) -> list[Folder]:
        folders = [inputs] if isinstance(inputs, (str, os.PathLike)) else list(inputs)
        if len(folders) != self.input_count:
            raise Error(f"{self.notation} takes {self.input_count} input(s), not {len(folders)}", kind="usage")
        return folders

    def _complete(self, params: Mapping[str, object]) -> dict[str, str]:
        """The parameters as text, with the fixed ones and a seed."""
        given = dict(self.fixed)
        for name, value in params.items():
            if name not in self._declared:
                known = ", ".join(self._declared) or "none"
                raise Error(f"parameter `{name}` is unknown (this block takes {known})", kind="usage")
            if value is not None:
                given[name] = _text(value, self._declared[name])
        if "seed" in self._declared and "seed" not in given:
            given["seed"] = _draw_seed(self._declared["seed"])
        self._of_thread.seed = given.get("seed")
        return given

    def _extension_address(self, name: str) -> int | None:
        get_extension = self._table.get_extension
        return get_extension(name.encode()) if get_extension else None

    def _values_extension(self) -> Values | None:
        address = self._extension_address("fgdb.values/1")
        if not address:
            return None
        extension = Values.from_address(address)
        is_whole = extension.struct_size >= ctypes.sizeof(Values) and extension.columns and extension.fill
        return extension if is_whole else None

    def _validate(self, params: Mapping[str, str]) -> None:
        address = self._extension_address("fgdb.validate/1")
        if not address:
            return
        extension = Validate.from_address(address)
        if extension.struct_size >= ctypes.sizeof(Validate) and extension.validate:
            refusal = Call("", [], params).make_here(extension.validate)
            if refusal is not None:
                raise Error(refusal, kind="usage")


def _count_inputs(notation: str) -> int:
    code = unicodedata.normalize("NFKC", notation).partition("#")[0]
    _, inputs = code.split("(")
    return len(re.findall(r"[^\s,、)]+", inputs))


def _text(value: Any, declared: Mapping[str, Any]) -> str:
    """A value as the block takes it. A list, or an array of one dimension, is written as a row of CSV."""
    if type(value) is int:
        return str(value)
    if not isinstance(value, (list, tuple, range)) and getattr(value, "ndim", None) != 1:
        return _item_text(value, declared)
    return ",".join([_as_list_item(_item_text(item, declared)) for item in value])


def _as_list_item(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text)
    has_lone_bracket = sum(map(plain.count, "([{")) != sum(map(plain.count, ")]}"))
    return '"' + text.replace('"', '""') + '"' if has_lone_bracket or NEEDS_QUOTES.search(text) else text


def _item_text(value: Any, declared: Mapping[str, Any]) -> str:
    # NumPy's scalars are known by their kind, so that NumPy need not be imported.
    numpy_kind = getattr(getattr(value, "dtype", None), "kind", None) if getattr(value, "ndim", None) == 0 else None
    if isinstance(value, bool) or numpy_kind == "b":
        word = "true" if value else "false"
        return next((choice for choice in declared.get("choices", ()) if choice.lower() == word), word)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, int) or numpy_kind in ("i", "u"):
        return str(int(value))
    takes_integers = declared.get("type") == "integer"
    if isinstance(value, float) or numpy_kind == "f":
        if takes_integers and float(value).is_integer():
            # A larger one keeps its point, so that it is refused.
            return str(int(value)) if abs(float(value)) <= MAX_SAFE else f"{value:.1f}"
        return repr(float(value)) if isinstance(value, float) else str(value)
    if isinstance(value, (str, Decimal)) or numpy_kind == "U":
        # The `str` of an enumeration's member is its name, and not its value.
        text = str.__str__(value) if isinstance(value, str) else str(value)
        return _all_digits(text) if takes_integers else text
    raise TypeError(
        f"parameter `{declared['name']}` cannot be a {type(value).__name__}; "
        "give text, a number, a boolean, a path, or a flat list of those"
    )


def _all_digits(text: str) -> str:
    """`1e3` is `1000`."""
    if NUMBER.fullmatch(text) and "e" in text.lower() and Decimal(text) == int(Decimal(text)):
        return str(int(Decimal(text)))
    return text


def _draw_seed(declared: Mapping[str, Any]) -> str:
    """Draws as the `fgdb` command does: from 0 to MAX_SAFE, or as near to those as the bounds allow."""
    if declared.get("choices"):
        return str(secrets.choice(declared["choices"]))
    seeds = _seeds_between(declared.get("min", ""), declared.get("max", ""))
    # On a 32-bit system, so long a range has no `len`.
    return str(seeds[secrets.randbelow(seeds.stop - seeds.start if isinstance(seeds, range) else len(seeds))])


@functools.lru_cache(maxsize=None)
def _seeds_between(*ends: str) -> Sequence[int | str]:
    bounds = {key: end for key, end in zip(("min", "max"), ends) if NUMBER.fullmatch(end)}
    least = math.ceil(Decimal(bounds["min"])) if "min" in bounds else None
    greatest = math.floor(Decimal(bounds["max"])) if "max" in bounds else None
    low, high = 0, MAX_SAFE
    if least is not None and least > high:
        low, high = least, least + MAX_SAFE
    if greatest is not None and greatest < low:
        low, high = greatest - MAX_SAFE, greatest
    low = low if least is None else max(low, least)
    high = high if greatest is None else min(high, greatest)
    return range(low, high + 1) if low <= high else list(bounds.values())


def _identity(path: Path) -> object:
    """The same for every name of a folder. Some drives give their files no number."""
    if path.exists() and path.stat().st_ino:
        return path.stat().st_dev, path.stat().st_ino
    return path


def _lies_in(path: Folder, folder: Folder) -> bool:
    real_path, real_folder = (Path(os.path.realpath(one)).absolute() for one in (path, folder))
    return _identity(real_folder) in map(_identity, [real_path, *real_path.parents])


def _check_folders(output: Folder, inputs: Sequence[Folder]) -> None:
    if not all(os.fspath(folder) for folder in (output, *inputs)):
        raise Error("the path of a folder is empty", "`.` is the current folder", "usage")
    for folder in inputs:
        if not os.path.isdir(folder):
            raise Error(f"the input {folder} is not a folder", kind="not_found")
        if _lies_in(output, folder) or _lies_in(folder, output):
            raise Error(f"the output {output} overlaps the input {folder}", "name a folder of its own", "usage")


def _create(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot create the folder {folder}: {error.strerror}") from None


@contextlib.contextmanager
def _created(folder: Path) -> Iterator[None]:
    """After a failure, each folder that this has created is removed if it is empty."""
    new_folders = [one for one in (folder, *folder.parents) if not os.path.lexists(one)]
    try:
        _create(folder)
        yield
    except BaseException:
        for new_folder in new_folders:
            with contextlib.suppress(OSError):
                new_folder.rmdir()
        raise
