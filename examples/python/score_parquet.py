#!/usr/bin/env python3
"""Scores a folder of Parquet files on a Ray cluster, and writes it again with the model's outputs.

    score_parquet.py MODEL FOLDER NEW_FOLDER

Each of the model's inputs is read from the column of its name. It joins the cluster that
RAY_ADDRESS names, or else starts one on this machine. It needs `pip install 'frieze[ray]'`.
"""

import argparse
import os
import sys
from pathlib import Path

import frieze
import frieze.ray
import ray


def main() -> int:
    parser = argparse.ArgumentParser(description="Scores a folder of Parquet files.")
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("new_folder", type=Path)
    parser.add_argument("--actors", type=int, help="by default, as many as the cluster can use")
    parser.add_argument("--task-rows", type=int, default=4096, help="the rows in a piece of work")
    flags = parser.parse_args()
    if flags.new_folder.exists():
        parser.error(f"{flags.new_folder} exists already")

    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        # A loaded model travels with the job, so only this machine needs its file.
        model = frieze.load(flags.model)
        rows = ray.data.read_parquet(str(flags.folder.absolute()))
        rows = rows.repartition(target_num_rows_per_block=flags.task_rows)
        pool = ray.data.ActorPoolStrategy(size=flags.actors)
        scored = frieze.ray.predict(rows, model, compute=pool, batch_size=min(flags.task_rows, 64))
    except frieze.Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    scored.write_parquet(str(flags.new_folder.absolute()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
