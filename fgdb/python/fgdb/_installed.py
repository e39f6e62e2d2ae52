"""The files that were installed with this module, outside its folder."""

from __future__ import annotations

import functools
import os
from importlib import metadata
from pathlib import Path

from fgdb._error import Error


@functools.lru_cache(maxsize=None)
def installed_file(*names: str) -> Path:
    """The file that has one of these names."""
    for file in metadata.files("fgdb") or []:
        if file.name in names:
            return Path(os.path.normpath(str(file.locate())))
    raise Error(f"{names[0]} is not installed with this module", "install the wheel again")
