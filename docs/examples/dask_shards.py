"""Makes f0's values in shards on Dask workers, and joins them into the same bytes as one run.

Usage: dask_shards.py WRAPPED_F0 OUTPUT_DIR COUNT SEED SHARDS [SCHEDULER]
"""

import runpy
import shutil
import sys
from pathlib import Path

from dask.distributed import Client, LocalCluster


def make_shard(block: Path, folder: Path, seed: int, offset: int, count: int) -> Path:
    """Runs on a worker, which must see `block` and `folder` under the same paths."""
    module = runpy.run_path(str(block / "func.py"))
    run = module["run"]
    run(folder, seed=seed, offset=offset, n=count)
    return folder


def make_values(client: Client, block: Path, output: Path, count: int, seed: int, shards: int) -> None:
    shard_size = (count + shards - 1) // shards  # The division rounds up.
    futures = []
    for offset in range(0, count, shard_size):
        folder = output / f"shard{offset}"
        shard_count = min(shard_size, count - offset)
        futures.append(client.submit(make_shard, block, folder, seed, offset, shard_count))

    output.mkdir(parents=True, exist_ok=True)
    unfinished = output / "data.part"
    with open(unfinished, "wb") as joined:
        for index, future in enumerate(futures):
            folder = future.result()
            with open(folder / "data.csv", "rb") as shard:
                # Every shard starts with the header, and only the first one is kept.
                if index > 0:
                    shard.readline()
                shutil.copyfileobj(shard, joined)
            shutil.rmtree(folder)
    unfinished.replace(output / "data.csv")


def main() -> None:
    block = Path(sys.argv[1]).resolve()
    output = Path(sys.argv[2]).resolve()
    count = int(sys.argv[3])
    seed = int(sys.argv[4])
    shards = int(sys.argv[5])
    if len(sys.argv) > 6:
        scheduler = sys.argv[6]
        with Client(scheduler) as client:
            make_values(client, block, output, count, seed, shards)
    else:
        cluster = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
        with cluster, Client(cluster) as client:
            make_values(client, block, output, count, seed, shards)


if __name__ == "__main__":
    main()
