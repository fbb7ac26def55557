"""Checks on parameters, responses and weights. Each error names the cause and the cure."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.exceptions import DataConversionWarning

Rule = tuple[Callable[[Any], bool], str]
MAX_CELLS = 250_000_000  # rows x classes: each takes several floats of memory


def whole(least: float) -> Rule:
    return (
        lambda v: isinstance(v, Integral) and not isinstance(v, bool) and int(v) >= least,
        f"a whole number of at least {least}",
    )


def real(test: Callable[[Any], bool], text: str) -> Rule:
    return lambda v: isinstance(v, Real) and not isinstance(v, bool) and test(v), text


def one_of(*options: Any) -> Rule:
    return lambda v: (v is None or isinstance(v, str)) and v in options, " or ".join(map(repr, options))


def either(*rules: Rule) -> Rule:
    return lambda v: any(test(v) for test, _ in rules), ", or ".join(text for _, text in rules)


NONE = one_of(None)
FLAG: Rule = (lambda v: isinstance(v, bool | np.bool_), "True or False")
SHARE = real(lambda v: 0 < v < 1, "a share between 0 and 1")
UP_TO_ALL = real(lambda v: 0 < v <= 1, "a share above 0 and at most 1.0")
NOT_NEGATIVE = real(lambda v: v >= 0, "a number that is not negative")
RULES: dict[str, Rule] = {
    "max_depth": either(whole(1), NONE),
    "max_leaf_nodes": either(whole(1), NONE),
    "min_samples_split": either(
        whole(2), real(lambda v: 0 < v <= 1 and not isinstance(v, Integral), UP_TO_ALL[1])
    ),
    "min_samples_leaf": either(whole(1), SHARE),
    "min_impurity_decrease": NOT_NEGATIVE,
    "ccp_alpha": NOT_NEGATIVE,
    "max_features": either(whole(1), UP_TO_ALL, one_of("sqrt", "log2", None)),
    "max_bins": either(whole(2), NONE),
    "n_estimators": whole(1),
    "bootstrap": FLAG,
    "oob_score": FLAG,
    "feature_sampling": one_of("split", "tree"),
    "learning_rate": real(lambda v: 0 < v < np.inf, "a number above 0"),
    "subsample": UP_TO_ALL,
    "init": one_of(None, "zero"),
    "alpha": SHARE,
    "validation_fraction": SHARE,
    "n_iter_no_change": either(whole(1), NONE),
    "n_jobs": either(whole(1), (lambda v: isinstance(v, Integral) and int(v) < 0, "-1 for all cores"), NONE),
    "random_state": either(whole(0), (lambda v: isinstance(v, np.random.RandomState), "a RandomState"), NONE),
}


def check(name: str, value: Any, rule: Rule) -> None:
    if not rule[0](value):
        raise ValueError(f"{name} must be {rule[1]}; you gave {value!r}.")


def one_for_each_row(values: Any, X: Any, name: str) -> Any:
    """The values as a Series or a 1-D array, having checked that they pair up with the rows of X."""
    if isinstance(values, str):
        raise ValueError(f"{name} is the text {values!r}. Pass the column itself, as df[{values!r}].")
    if not isinstance(values, pd.Series | pd.DataFrame):
        array = np.asarray(values)  # a NaN among strings must not become the text "nan"
        values = (
            np.asarray(values, dtype=object) if array.dtype.kind == "U" and array is not values else array
        )
    if values.ndim == 2 and values.shape[1] == 1 and name == "y":
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Pass df[name], not df[[name]].",
            DataConversionWarning,
            stacklevel=2,
        )
        values = values.iloc[:, 0] if isinstance(values, pd.DataFrame) else values[:, 0]
    if values.shape != (len(X),):
        raise ValueError(
            f"{name} needs one value for each of X's {len(X)} rows, but its shape is {values.shape}."
        )
    check_index(values, X, name)
    return values


def check_index(values: Any, X: Any, name: str) -> None:
    indexed = isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)
    if indexed and not X.index.equals(values.index):
        raise ValueError(
            f"X and {name} have different indexes, so their rows may not match. Use {name}.loc[X.index] "
            f"to pair them by index, or {name}.to_numpy() to pair them by position."
        )


def read_weights(sample_weight: Any, X: Any) -> np.ndarray:
    if sample_weight is None:
        return np.ones(len(X))
    if isinstance(sample_weight, Real):
        sample_weight = np.full(len(X), sample_weight)
    weight = as_floats(one_for_each_row(sample_weight, X, "sample_weight"), "sample_weight", "")
    if (weight < 0).any():
        raise ValueError(
            f"sample_weight has a negative weight ({weight.min():g}). Weights must be zero or more."
        )
    if not weight.any():
        raise ValueError(
            "Every sample weight is zero, which leaves no row to fit. Give some a positive weight."
        )
    if not 1e-50 <= weight.max() <= 1e50:
        raise ValueError(
            "The largest sample_weight must be between 1e-50 and 1e50. Divide the weights by it."
        )
    return weight


def weights_of_rows(sample_weight: Any, X: Any, rows: Any) -> Any:
    """The sample_weight to pass on with only some of the rows of X."""
    if sample_weight is None or isinstance(sample_weight, Real):
        return sample_weight
    return np.asarray(one_for_each_row(sample_weight, X, "sample_weight"))[rows]


def read_response(y: Any, X: Any) -> Any:
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None.")
    y = one_for_each_row(y, X, "y")
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must be real numbers or labels.")
    if n_missing := int(pd.isna(y).sum()):
        raise ValueError(
            f"y is missing (NaN) in {n_missing} row(s). Drop them, or use fit_formula, which does."
        )
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise ValueError("y holds infinity, as the logarithm of zero does. Drop or mend those rows.")
    return y


def as_floats(values: Any, name: str, advice: str) -> np.ndarray:
    try:
        if values.dtype.kind in "mM":
            raise TypeError("it holds dates or durations")
        floats = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers ({error}).{advice}") from None
    if not np.isfinite(floats).all():
        raise ValueError(f"{name} holds a missing value or infinity. Drop or mend those rows.")
    return floats


def read_numbers(y: Any) -> np.ndarray:
    """A regressor's response."""
    y = as_floats(y, "y", " To predict labels, use a Classifier.")
    if np.abs(y).max() > 1e100 or 0 < np.ptp(y) < 1e-100:
        raise ValueError(
            "y is too large (over 1e100) or too narrow (under 1e-100) to square. Change its units."
        )
    return y


def read_classes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """A classifier's sorted labels, and the position of each row's label among them."""
    labels = np.asarray(y)
    if labels.dtype == object and infer_dtype(labels) in (
        "integer",
        "floating",
        "boolean",
        "mixed-integer-float",
    ):
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and (labels % 1).any() and not isinstance(y.dtype, pd.CategoricalDtype):
        raise ValueError("Unknown label type: y is continuous. Use a Regressor, or turn y into labels first.")
    if labels.dtype == object and infer_dtype(labels).startswith("mixed"):
        raise ValueError(
            "y mixes text with other types. Make the labels alike, for instance with y.astype(str)."
        )
    if not labels.dtype.isnative:
        labels = labels.astype(labels.dtype.newbyteorder())
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) * len(labels) > MAX_CELLS:
        raise ValueError(
            f"y has {len(classes):,} classes in {len(labels):,} rows, and rows x classes may not pass "
            f"{MAX_CELLS:,}. If y is a quantity, use a Regressor."
        )
    return classes.astype(labels.dtype), codes.astype(float)


def check_derivatives(gradient: Any, curvature: Any, f: np.ndarray, rounds: int) -> tuple[Any, Any]:
    """A loss's derivatives as one row for each score. The kernels trust them, and the loss may be a student's."""
    gradient, each_row = np.asarray(gradient, dtype=float), isinstance(curvature, np.ndarray)
    if gradient.shape != f.shape or (each_row and curvature.shape != f.shape):
        raise ValueError(
            f"The loss must give derivatives with the shape of f, {f.shape}, not {gradient.shape}."
        )
    if not abs(gradient.sum() + (curvature.sum() if each_row else 0)) < 1e130:
        raise ValueError(
            f"The loss's gradient is NaN or has blown up in round {rounds + 1}. Lower the learning_rate; "
            "if the loss is your own, check the gradient and its sign."
        )
    return ([gradient], [curvature]) if f.ndim == 1 else (gradient.T, curvature.T)


def check_downhill(loss: Any, y: np.ndarray) -> None:
    """Catch the usual slips in a loss of one's own: the sign of the gradient, and a total for a row's value."""
    f = np.zeros(len(y))
    gradient, before = loss.gradient(y, f), loss.loss(y, f)
    if np.shape(gradient) != y.shape or np.shape(before) != y.shape:
        raise ValueError("A loss's methods `loss` and `gradient` must each return one value for each row.")
    if np.sum(loss.loss(y, f - 1e-6 * np.sign(gradient) * np.abs(y).clip(0, 1)) - before) > 0:
        raise ValueError("A step against this gradient raises the loss. Return dloss/df, not its negative.")
