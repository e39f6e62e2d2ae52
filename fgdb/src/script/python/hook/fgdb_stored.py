"""In a replay, runs the stored code of the user's own modules, whatever their files hold now."""

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType


class StoredFinder:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        stem = os.path.join(self.folder, *name.split("."))
        stored = next(filter(os.path.isfile, [os.path.join(stem, "__init__.py"), stem + ".py"]), None)
        if stored is None:
            return None
        # A module that is still there keeps its `__file__`, so that it finds the data and the compiled code beside it.
        for finder in sys.meta_path:
            spec = finder.find_spec(name, path, target) if finder is not self and hasattr(finder, "find_spec") else None
            if spec and os.path.basename(spec.origin or "") == os.path.basename(stored):
                spec.loader = SourceFileLoader(name, stored)
                return spec
        return spec_from_file_location(name, stored)
