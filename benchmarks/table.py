"""`hmm table` on a million rows, beside a script of pandas and hmmlearn. Start-up is included."""

import os
import sys
import tempfile

from timing import HMM, print_table, run_process, use_one_core

ROWS = 1_000_000
PEER = """
import pickle, sys
import pandas as pd
from hmmlearn.hmm import GaussianHMM

table = pd.read_csv("rows.csv")
x = table[["x", "y", "z"]].to_numpy()
lengths = table.groupby("machine", sort=False).size().to_numpy()
if sys.argv[1] == "train":
    model = GaussianHMM(3, "full", n_iter=100, random_state=0, implementation="scaling")
    pickle.dump(model.fit(x, lengths), open("peer.pickle", "wb"))
else:
    model = pickle.load(open("peer.pickle", "rb"))
    path = table["predicted"] = model.predict(x, lengths)
    table["probability"] = model.predict_proba(x, lengths)[table.index, path].round(4)
    table.to_csv("peer.csv", index=False)
"""


def write_rows() -> None:
    import numpy as np
    import pandas as pd

    from hmmcore import HMM, Gaussian

    levels = Gaussian([[0, 0, 0], [2, 1, 0], [0, 2, 2]], [1, 1, 2])
    states, x = HMM([0.4, 0.3, 0.3], 0.94 * np.eye(3) + 0.02, levels).sample(ROWS, seed=0)
    table = pd.DataFrame(x.round(3), columns=["x", "y", "z"])
    table.assign(machine=np.arange(ROWS) // 10_000, state=states).to_csv("rows.csv", index=False)


def measure_cost(*command: str) -> str:
    """The lesser CPU time of two runs, and the memory."""
    best = min((run_process(*command) for _ in range(2)), key=lambda run: run.cpu_seconds)
    return f"{best.cpu_seconds:.1f} s, {best.megabytes:.0f} MB"


def main() -> None:
    use_one_core()
    hmm = [*HMM, "--quiet", "--threads", "1", "table"]
    peer = [sys.executable, "-c", PEER]
    train = [*hmm, "train", "rows.csv", "--features=x,y,z", "--sequence=machine", "-o", "m.hmmz"]
    label = [*hmm, "label", "rows.csv", "-m", "m.hmmz", "-o", "ours.csv"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_rows()
        rows = [
            ["train with labels", measure_cost(*train, "--labels=state"), "cannot"],
            ["train without", measure_cost(*train, "--states=3"), measure_cost(*peer, "train")],
            ["label", measure_cost(*label), measure_cost(*peer, "label")],
        ]
    print_table(f"{ROWS:,} rows", ["Job", "`hmm table`", "pandas and hmmlearn"], rows)


if __name__ == "__main__":
    main()
