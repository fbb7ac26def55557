"""Time treelab beside its peers, at equal settings: python tests/benchmarks/models.py [JOB[:TABLE,...] ...]

Each library runs in a process of its own. Times are the best of several public calls, encoding included;
memory is the rise in peak resident size during the fit (Linux only). A ratio above 1 favours treelab.
"""

import argparse
import ctypes
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, train_test_split

import treelab as tl
from treelab import datasets


def spheres(n, n_features):
    return (
        datasets.spheres(n, n_features=n_features).astype({"y": str}).replace({"y": {"1": "out", "-1": "in"}})
    )


TABLES = {
    **{
        name: lambda name=name: (datasets.load(name), datasets.describe(name).target)
        for name in datasets.names()
    },
    "friedman 1k": lambda: (datasets.friedman(1250, n_features=10), "y"),
    "friedman 10k": lambda: (datasets.friedman(12_500, n_features=20), "y"),
    "friedman 100k": lambda: (datasets.friedman(125_000, n_features=20), "y"),
    "friedman 1M": lambda: (datasets.friedman(1_250_000, n_features=20), "y"),
    "friedman wide": lambda: (datasets.friedman(2500, n_features=500), "y"),
    "spheres 50k": lambda: (spheres(62_500, 10), "y"),
    "spheres 300k": lambda: (spheres(375_000, 6), "y"),
    "friedman 30k": lambda: (datasets.friedman(37_500, n_features=60).round(2), "y"),
    "floods 1k": lambda: (datasets.floods(1250), "damage"),
    "floods 200k": lambda: (datasets.floods(250_000), "damage"),
}
LARGE = ["diamonds", "friedman 100k", "friedman 1M"]
FRESH = ["penguins", "friedman 30k", "spheres 300k"]  # never used in tuning
JOBS = {
    "forest": ["hitters", "spam", "landsat", "ames", "friedman 10k", *LARGE]
    + ["carseats", "wells", "friedman wide", "spheres 50k", "floods 200k", *FRESH],
    "tree": [
        "hitters",
        "spam",
        "diamonds",
        "friedman 100k",
        "wells",
        "spheres 50k",
        "penguins",
        "friedman 30k",
    ],
    "pruning": ["hitters", "carseats"],
    "boosting": ["hitters", "friedman 1k", *LARGE, "floods 1k", "spheres 50k", "floods 200k", *FRESH],
}
LIBRARIES = {
    "forest": ["treelab", "scikit-learn", "intelex"],
    "tree": ["treelab", "scikit-learn"],
    "pruning": ["treelab", "scikit-learn"],
    "boosting": ["treelab", "scikit-learn", "lightgbm", "xgboost"],
}


def make(job, library, kind, rows, threads):
    """The model, with settings as nearly equal as the libraries allow."""
    if job in ("tree", "pruning"):
        import sklearn.tree

        return getattr(tl if library == "treelab" else sklearn.tree, f"DecisionTree{kind}")(random_state=0)
    if job == "forest":
        home = {"treelab": "treelab", "scikit-learn": "sklearn.ensemble", "intelex": "sklearnex.ensemble"}[
            library
        ]
        trees = 250 if rows < 1000 else 100 if rows < 20_000 else 20 if rows < 100_000 else 10
        forest = getattr(__import__(home, fromlist=["_"]), f"RandomForest{kind}")
        return forest(trees, max_features="sqrt", n_jobs=threads, random_state=0)
    rounds, leaves, leaf = (500, 8, 5) if rows < 5000 else (100, 31, 20)
    if library == "treelab":
        boosted = getattr(tl, f"GradientBoosting{kind}")
        return boosted(n_estimators=rounds, max_leaf_nodes=leaves, min_samples_leaf=leaf, max_bins=255)
    if library == "scikit-learn":
        import sklearn.ensemble

        boosted = getattr(sklearn.ensemble, f"HistGradientBoosting{kind}")
        return boosted(max_iter=rounds, max_leaf_nodes=leaves, min_samples_leaf=leaf, early_stopping=False)
    shared = dict(n_estimators=rounds, learning_rate=0.1, n_jobs=threads, reg_lambda=0)
    if library == "lightgbm":
        import lightgbm

        return getattr(lightgbm, f"LGBM{kind}")(
            num_leaves=leaves, min_child_samples=leaf, verbose=-1, **shared
        )
    import xgboost

    growth = dict(
        max_leaves=leaves, max_depth=0, grow_policy="lossguide", max_bin=255, enable_categorical=True
    )
    return getattr(xgboost, f"XGB{kind}")(
        min_child_weight=leaf if kind == "Regressor" else 1, **growth, **shared
    )


def best_time(call, budget=1.5):
    times = []
    while len(times) < 30 and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(job, table, library, threads, arrays):
    data, target = TABLES[table]()
    X, y = tl.formula_data(f"`{target}` ~ .", data)
    kind = "Regressor" if y.dtype.kind in "fi" else "Classifier"
    y = y.to_numpy(float) if kind == "Regressor" else pd.factorize(y, sort=True)[0]
    labels = list(X.select_dtypes(exclude="number"))
    X = X.astype({name: "category" for name in labels if X[name].dtype != "category"})

    def as_codes(X):
        return X.assign(**{name: X[name].cat.codes for name in labels}) if labels else X

    # scikit-learn's trees take no categories, so turning them into numbers is part of its work.
    prepare = as_codes if job != "boosting" and library != "treelab" and not arrays else lambda X: X
    X = np.ascontiguousarray(as_codes(X).to_numpy(float)) if arrays else X
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
    model = make(job, library, kind, len(X), threads)

    def fit(X=X, y=y):
        nonlocal model
        model = make(job, library, kind, len(X), threads)
        if job == "pruning" and library == "treelab":
            model = tl.cross_validate_pruning(model, X, y, cv=5).best
        elif job == "pruning":
            alphas = np.unique(model.cost_complexity_pruning_path(prepare(X), y).ccp_alphas.clip(0))
            folds = KFold(5, shuffle=True, random_state=0)
            model = GridSearchCV(model, {"ccp_alpha": alphas}, cv=folds, scoring="neg_mean_squared_error")
            model = model.fit(prepare(X), y).best_estimator_
        else:
            model.fit(prepare(X), y)

    fit(X[:40], y[:40])  # load or compile
    model.predict(prepare(X[:40]))
    ctypes.CDLL(None).malloc_trim(0)  # or the fit would reuse freed memory, unseen
    Path("/proc/self/clear_refs").write_text("5")
    before, first = resident("VmRSS"), best_time(fit, 1e-9)
    memory = resident("VmHWM") - before
    return {
        "fit": first if first > 5 else min(first, best_time(fit)),
        "memory": memory,
        "predict": best_time(lambda: model.predict(prepare(X_test)), 0.5),
        "one row": best_time(lambda row=X_test[:1]: model.predict(prepare(row)), 0.1),
        "score": model.score(prepare(X_test), y_test),
        "shape": f"{X.shape[0]:,} x {X.shape[1]}",
    }


def in_new_process(job, table, library, threads, arrays):
    environment = os.environ | {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": "1",
        "TQDM_DISABLE": "1",
    }
    command = [sys.executable, __file__, "--one", json.dumps([job, table, library, threads, arrays])]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def report(job, tables, threads, arrays):
    peers = LIBRARIES[job][1:]
    print(
        f"\n{job}, {threads} thread(s), from {'arrays' if arrays else 'data frames'}; peers: {', '.join(peers)}\n"
    )
    print(
        "| table | rows x columns | fit, s | fit ratio | predict ratio | one row, ms | score; peers' | MB; peers' |"
    )
    print("| --- " * 8 + "|")
    ratios = []
    for table in tables:
        ours, *theirs = (in_new_process(job, table, library, threads, arrays) for library in LIBRARIES[job])
        ratios.append([peer["fit"] / ours["fit"] for peer in theirs])
        cells = [table, ours["shape"], f"{ours['fit']:.3g}"]
        cells += [", ".join(f"{peer[key] / ours[key]:.1f}" for peer in theirs) for key in ("fit", "predict")]
        cells += [f"{1000 * ours['one row']:.2f}"]
        for key, form in ("score", ".3f"), ("memory", ".0f"):
            cells += [f"{ours[key]:{form}}; " + ", ".join(f"{peer[key]:{form}}" for peer in theirs)]
        print("| " + " | ".join(cells) + " |", flush=True)
    means = ", ".join(f"{mean:.1f}" for mean in np.exp(np.log(ratios).mean(axis=0)))
    print(f"| geometric mean | | | {means} | | | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "jobs", nargs="*", default=list(JOBS), help="such as forest or boosting:diamonds,hitters"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--arrays", action="store_true", help="pass NumPy arrays, not data frames")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        print(json.dumps(measure(*json.loads(args.one))))
    else:
        for job, _, tables in (text.partition(":") for text in args.jobs):
            report(job, tables.split(",") if tables else JOBS[job], args.threads, args.arrays)
