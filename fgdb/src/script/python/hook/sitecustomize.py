"""Python imports this at start-up, since fgdb puts its folder first in PYTHONPATH. Any Python can parse it."""

import os
import sys

_preload = os.environ.pop("FGDB_PRELOAD", None)
_beside = os.environ.get("FGDB_BESIDE")
_stored = os.environ.get("FGDB_STORED")
_recorder = None

# fgdb has set PYTHONIOENCODING, since it reads what the step prints as UTF-8. The step itself reads a child's output in
# the system's encoding, so its children get the user's own setting back.
_users_encoding = os.environ.pop("FGDB_USERS_IO_ENCODING", None)
if _users_encoding == "none":
    os.environ.pop("PYTHONIOENCODING", None)
elif _users_encoding:
    os.environ["PYTHONIOENCODING"] = _users_encoding
# The processes of a pool print where the step does.
if "--multiprocessing-fork" in getattr(sys, "argv", ()):
    for _stream in (sys.stdout, sys.stderr):
        if hasattr(_stream, "reconfigure"):
            _stream.reconfigure(encoding="utf-8", errors=_stream.errors)

if sys.hexversion >= 0x03060000:
    import fgdb_imports
    import fgdb_reads

    fgdb_imports.compile_own_modules()
    if os.environ.get("FGDB_BYTECODE"):
        sys.dont_write_bytecode = False
    if _stored and os.environ.get("FGDB_STORED_FIRST"):
        import fgdb_stored

        sys.meta_path.insert(0, fgdb_stored.StoredFinder(_stored))
        del sys.modules["fgdb_stored"]
    if _preload:
        import fgdb_preload

# From here on, all is as if that folder had never been named.
_here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _here]
# PYTHONPATH cannot hold a folder whose path has its separator.
sys.path[:0] = os.environ.get("FGDB_SEARCH_PATH", "").splitlines()
if sys.hexversion >= 0x03060000:
    del sys.modules["fgdb_imports"], sys.modules["fgdb_reads"]
    _recorder = fgdb_imports.start()

# If the user has no module of this name, Python ignores the error as it always does.
del sys.modules["sitecustomize"]
try:
    __import__("sitecustomize")
finally:
    # Python would do this next, and it may add to the path too.
    if sys.modules["site"].ENABLE_USER_SITE:
        sys.modules["site"].execusercustomize()
    # Another Python program that the step starts must not get the user's modules in place of its own.
    if _beside and os.path.basename(getattr(sys, "argv", ["func.py"])[0]) == "func.py":
        sys.path.insert(0, _beside)
    if _stored:
        sys.path.append(_stored)
    if _recorder:
        _recorder.end_start_up(_beside)
        fgdb_reads.start(_recorder)
    if _preload and _recorder:
        del sys.modules["fgdb_preload"], sys.modules["fgdb_fork_safety"]
        fgdb_preload.serve(_preload, _recorder)
