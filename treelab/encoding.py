"""A data frame or array -> integer codes for fitting, once; and -> floats for predicting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from treelab import formula
from treelab.columns import Column
from treelab.kernels import BLOCK, Table, kernel


def as_table(X: Any) -> Any:
    """X as a DataFrame or a 2-D array."""
    if issparse(X):
        raise TypeError("X is a sparse matrix, and treelab needs a dense one. Pass X.toarray().")
    if isinstance(X, Mapping):
        X = pd.DataFrame(X if any(np.ndim(values) for values in X.values()) else [X])
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        names = [str(label) for label in X.columns.tolist()]
        if len(set(names)) < len(names):
            raise ValueError(f"X has two columns called {max(names, key=names.count)!r}. Rename one.")
        return X
    if isinstance(X, str):
        raise ValueError("X is a string. For a formula, call fit_formula(formula, data).")
    if isinstance(X, list) and len({len(row) if isinstance(row, list | tuple) else 0 for row in X}) > 1:
        raise ValueError("The rows of X are not all the same length. Mark a missing value with None.")
    array = np.ma.filled(X.astype(float), np.nan) if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if array.dtype.kind in "US":
        array = np.asarray(X, dtype=object)  # keep a list's numbers as numbers
    if array.ndim != 2:
        raise ValueError(
            f"X must be a table with a row for each observation, but its shape is {array.shape}. Reshape your "
            "data: df[['name']] or x.reshape(-1, 1) for one predictor; df.iloc[[i]] or [row] for one row."
        )
    return array


def columns_of(X: Any) -> list:
    """Each column as a bare array, which is far quicker to work with than a Series."""
    if not isinstance(X, pd.DataFrame):
        return list(X.T)
    return [c.to_numpy() if isinstance(c.dtype, np.dtype) else c.array for _, c in X.items()]


@kernel
def choose_bins(ends: np.ndarray, chosen: np.ndarray) -> int:
    """Of the positions where a run of equal values ends, choose those that end bins, and return their number.

    Each bin takes an equal share of what remains, so a common value wastes no bins.
    """
    last, n = -1, 0
    for end in ends:
        if (end - last) * (len(chosen) - n) >= ends[-1] - last:
            chosen[n] = last = end
            n += 1
    return n


@kernel
def encode(values: np.ndarray, high: np.ndarray, codes: np.ndarray) -> bool:
    """Give each value the code of its bin, and say whether any is missing.

    This is binary search, on a block of values in step, so that their waits for memory overlap.
    """
    any_missing = False
    for start in range(0, len(values), BLOCK):
        x, found, size = values[start : start + BLOCK], codes[start : start + BLOCK], len(high)
        for i in range(len(x)):
            found[i] = 0
        while size > 1:
            half, middles = size // 2, high[size // 2 - 1 :]
            for i in range(len(x)):
                found[i] += int(float(half) * (middles[found[i]] < x[i]))  # as integers, it would branch
            size -= half
        for i in range(len(x)):
            found[i] = len(high) if np.isnan(x[i]) else found[i]
            any_missing |= np.isnan(x[i])
    return any_missing


def bin_edges(values: np.ndarray, max_bins: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest value of each bin: one bin a distinct value, or bins of about equal counts."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]  # NaN sorts last
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], len(ordered) > 0))
    if max_bins is None or len(ends) <= max_bins:
        return (distinct := ordered[ends]), distinct
    chosen = np.empty(max_bins, np.intp)
    chosen = chosen[: choose_bins(ends, chosen)]
    return ordered[np.append(0, chosen[:-1] + 1)], ordered[chosen]


@dataclass
class Encoder:
    """What a model remembers of its training columns."""

    columns: list[Column]
    labels: list | None  # the data frame's own column labels; None for an array
    derived: list[str] = field(default_factory=list)  # formula terms to compute from other columns

    @classmethod
    def learn(cls, X: Any, given: list | None = None) -> "Encoder":
        """`given` is columns_of(X), if the caller has it already."""
        labels = list(X.columns) if isinstance(X, pd.DataFrame) else None
        names = [f"x{j}" for j in range(X.shape[1])] if labels is None else map(str, labels)
        return cls(list(map(Column.learn, names, given or columns_of(X))), labels)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def index(self, feature: Any) -> int:
        """The position of a predictor given by name or by position."""
        if str(feature) in self.names:
            return self.names.index(str(feature))
        if isinstance(feature, int | np.integer) and 0 <= feature < len(self.columns):
            return int(feature)
        raise ValueError(f"There is no predictor {feature!r}. The predictors are {self.names}.")

    def table(self, given: list, max_bins: int | None = None) -> Table:
        """The training rows as codes, from the columns_of the X that was learnt."""
        small = max_bins is not None and max(max_bins, *(len(c.levels) for c in self.columns)) < 256
        n = len(given[0])
        codes = np.empty((len(given), n), np.uint8 if small else np.uint32)
        capacity = sum(max(len(c.levels), min(n, max_bins or n)) + 1 for c in self.columns)
        high, first = np.empty(capacity), [0]
        low = high if max_bins is None else np.empty(capacity)
        for j, (column, raw) in enumerate(zip(self.columns, given, strict=True)):
            values = np.array(column.read(raw))
            if column.kind == "category":
                least = greatest = np.arange(len(column.levels), dtype=float)
            else:
                least, greatest = bin_edges(values, max_bins)
            if len(least) and (least[0] == -np.inf or greatest[-1] == np.inf):
                raise ValueError(
                    f"Column {column.name!r} holds infinity. Replace it with a number or with NaN."
                )
            column.has_missing |= bool(encode(values, greatest, codes[j]))
            end = first[j] + len(greatest)
            low[first[j] : end], high[first[j] : end] = least, greatest
            low[end] = high[end] = np.nan  # the code for missing
            first.append(end + 1)
        is_category = np.array([column.kind == "category" for column in self.columns])
        return Table(codes, np.array(first), low[: first[-1]], high[: first[-1]], is_category)

    def transform(self, X: Any, owner: str = "the model") -> np.ndarray:
        """New rows as a matrix of floats, stored by column. A data frame's columns are matched by name."""
        if isinstance(X, pd.Series) and self.labels and not isinstance(X.index, pd.RangeIndex):
            X = X.to_frame().T if X.index.isin(self.labels).any() else X
        X = as_table(X)
        if isinstance(X, pd.DataFrame) and self.labels is not None:
            X = self._match(X)
        if X.shape[1] != len(self.columns):
            raise ValueError(
                f"X has {X.shape[1]} features, but {owner} is expecting {len(self.columns)} features as input."
            )
        frame = isinstance(X, pd.DataFrame)
        if all(column.kind == "number" for column in self.columns) and all(
            isinstance(dtype, np.dtype) and dtype.kind in "fiu"
            for dtype in (X.dtypes.tolist() if frame else [X.dtype])
        ):
            return np.require(X.to_numpy(float) if frame else X, float, ["F", "W", "E"])
        # With few rows, taking a column from pandas costs more than reading its cells.
        given = columns_of(X.to_numpy(object) if frame and len(X) < 100 else X)
        return np.array([c.read(values) for c, values in zip(self.columns, given, strict=True)]).T

    def _match(self, X: pd.DataFrame) -> pd.DataFrame:
        """The predictors among X's columns, in order, with any formula terms computed."""
        if X.columns.tolist() == self.labels:
            return X
        if terms := [term for term in self.derived if term not in X.columns]:
            X = X.assign(**{term: formula.evaluate(term, X) for term in terms})
        position = {str(label): j for j, label in enumerate(X.columns.tolist())}
        if absent := [name for name in self.names if name not in position]:
            raise ValueError(f"X lacks the column(s) {absent}, which the model was fitted on.")
        return X.take([position[name] for name in self.names], axis=1)
