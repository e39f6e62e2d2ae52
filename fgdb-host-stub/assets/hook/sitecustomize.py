"""Python imports this at start-up, since fgdb puts its folder first in PYTHONPATH. Any Python can parse it."""

import os
import sys

if sys.hexversion >= 0x03060000:
    import fgdb_imports

# From here on, all is as if that folder had never been named.
_here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _here]
if sys.hexversion >= 0x03060000:
    del sys.modules["fgdb_imports"]
    fgdb_imports.start()

# If the user has no module of this name, Python ignores the error as it always does.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
