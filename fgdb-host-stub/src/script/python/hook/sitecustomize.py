"""Python imports this at start-up, since fgdb puts its folder first in PYTHONPATH. Any Python can parse it."""

import os
import sys

_preload = os.environ.pop("FGDB_PRELOAD", None)
_recorder = None
if sys.hexversion >= 0x03060000:
    import fgdb_imports

    if _preload:
        import fgdb_preload

# From here on, all is as if that folder had never been named.
_here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _here]
# PYTHONPATH cannot hold a folder whose path has its separator.
sys.path[:0] = os.environ.get("FGDB_SEARCH_PATH", "").splitlines()
if sys.hexversion >= 0x03060000:
    del sys.modules["fgdb_imports"]
    _recorder = fgdb_imports.start()

# If the user has no module of this name, Python ignores the error as it always does.
del sys.modules["sitecustomize"]
try:
    __import__("sitecustomize")
finally:
    if _recorder:
        _recorder.end_start_up()
    if _preload and _recorder:
        del sys.modules["fgdb_preload"], sys.modules["fgdb_fork_safety"]
        fgdb_preload.serve(_preload, _recorder)
