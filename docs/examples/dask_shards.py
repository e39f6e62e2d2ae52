"""Makes f0's values in shards on Dask workers, and joins them: the same bytes as one run.

dask_shards.py WRAPPED_F0 OUTPUT_DIR COUNT SEED SHARDS [SCHEDULER]
"""

import runpy
import shutil
import sys
from pathlib import Path

from dask.distributed import Client, LocalCluster


def make_shard(block: Path, folder: Path, seed: int, offset: int, count: int) -> Path:
    """Runs on a worker, which must see `block` and `folder` under the same paths."""
    runpy.run_path(str(block / "func.py"))["run"](folder, seed=seed, offset=offset, n=count)
    return folder


def make_values(client: Client, block: Path, output: Path, count: int, seed: int, shards: int) -> None:
    size = -(-count // shards)
    futures = [
        client.submit(make_shard, block, output / f"shard{start}", seed, start, min(size, count - start))
        for start in range(0, count, size)
    ]
    output.mkdir(parents=True, exist_ok=True)
    with open(output / "data.part", "wb") as joined:
        for future in futures:
            with open(future.result() / "data.csv", "rb") as shard:
                if future is not futures[0]:
                    shard.readline()  # every shard has the header
                shutil.copyfileobj(shard, joined)
            shutil.rmtree(future.result())
    (output / "data.part").replace(output / "data.csv")


if __name__ == "__main__":
    block, output = (Path(path).resolve() for path in sys.argv[1:3])
    count, seed, shards = map(int, sys.argv[3:6])
    if len(sys.argv) > 6:
        with Client(sys.argv[6]) as client:
            make_values(client, block, output, count, seed, shards)
    else:
        with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
            make_values(client, block, output, count, seed, shards)
