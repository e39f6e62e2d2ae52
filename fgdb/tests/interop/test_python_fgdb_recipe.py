"""The README's recipe for the Python FGDB, with stand-ins that take and refuse what its scripts do."""

import os
import re
import sys

import pytest

from products import BUILT, REPO, run

ADD_BLOCK = """
import shutil, sys
shutil.copytree(sys.argv[2], f"blocks/{sys.argv[2]}")
"""
# It runs one line, which must have one input and no parameters.
OPERATION = r"""
import os, re, subprocess, sys
result, function, data = re.match(r"(\w+)=(\w+)\((\w+)\)", open(sys.argv[2]).read()).groups()
assert os.path.isdir(f"blocks/{data}")
os.mkdir(f"blocks/{result}")
subprocess.run([sys.executable, f"./{function}/func.py", "-i", data, "-o", result], cwd="blocks", check=True)
"""
F1 = """
import csv, sys
values = [2 * int(row["x"]) for row in csv.DictReader(open(f"{sys.argv[2]}/data.csv"))]
print("y", *values, sep="\\n", file=open(f"{sys.argv[4]}/data.csv", "w"))
"""


@pytest.mark.parametrize("readme", ["README.md", "README.ja.md"])
def test_f0_feeds_a_block_that_reads_the_column_x(readme, tmp_path):
    (tmp_path / "f1").mkdir()
    for name, source in {"add_block.py": ADD_BLOCK, "operation.py": OPERATION, "f1/func.py": F1}.items():
        (tmp_path / name).write_text(source)
    recipe = re.search(r"```sh\n(fgdb wrap .*?)```", (REPO / readme).read_text(), re.DOTALL)[1]
    path = os.pathsep.join([str(BUILT), os.path.dirname(sys.executable), os.environ["PATH"]])
    run("bash", "-ec", recipe, cwd=tmp_path, env={**os.environ, "PATH": path})
    y, z = ((tmp_path / f"blocks/{name}/data.csv").read_text().split()[1:] for name in "yz")
    assert len(y) == 5
    assert z == [str(2 * int(value)) for value in y]
