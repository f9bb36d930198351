"""nbsql as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbsql.api.data import Data
from nbsql.api.predicting import scored
from nbsql.api.training import train
from nbsql.engine.arrays import Floats, strings
from nbsql.engine.names import name_key
from nbsql.errors import listed
from nbsql.files import frames
from nbsql.model import bayes

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import multiclass, validation
except ImportError as error:
    raise ImportError(
        "NaiveBayesClassifier needs scikit-learn. Install it, or nbsql's scikit-learn extra."
    ) from error

Columns = Sequence[str] | None


@dataclass(kw_only=True, eq=False, repr=False)
class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes on categories, numbers, dates and texts as they are, gaps included.

    The parameters are the options of `nbsql.train`, and the priors of `Model.adjust`. The columns
    of an array are named x0, x1 and so on. Once fitted, `model_` is the `nbsql.Model`.
    """

    alpha: float | None = None
    tune: bool = False
    priors: Mapping[Any, float] | None = None
    features: Columns = None
    exclude: Columns = None
    categorical: Columns = None
    numeric: Columns = None
    poisson: Columns = None
    binned: Columns = None
    text: Columns = None
    dates: Columns = None
    pairs: Sequence[Sequence[str]] | None = None
    edges: Mapping[str, Sequence[float]] | None = None
    case_sensitive: bool | None = None
    text_model: str | None = None
    ngrams: int | None = None
    vocabulary: Sequence[str] | None = None
    min_count: float | None = None
    smoothing: str | None = None
    letters: int | None = None
    group_by: str | None = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows = self._frame(X, reset=True)
        labels = validation.column_or_1d(y, warn=True)
        validation.assert_all_finite(labels, input_name="y")
        validation.check_consistent_length(rows, labels)
        multiclass.check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = None
        if sample_weight is not None:
            weights = validation.column_or_1d(sample_weight, dtype=float)
            validation.check_consistent_length(rows, weights)
            validation.check_non_negative(weights, "sample_weight")
        weighty = np.flatnonzero(np.bincount(codes, weights))
        if len(weighty) < 2:
            raise ValueError("The rows whose weight is not zero must hold more than one class.")
        options, name = self.get_params(), getattr(y, "name", None)
        priors, taken = options.pop("priors"), name_key(str(name)) in map(name_key, rows.columns)
        target = pd.Series(labels, name=None if taken else name)
        model = train(rows, target, weight=weights, **options)
        self.model_ = model if priors is None else model.adjust(priors=priors)
        self._positions = self._class_positions(weighty)
        return self

    def _class_positions(self, weighty: NDArray[np.intp]) -> NDArray[np.intp]:
        """The position of each of the model's classes in `classes_`."""
        spelt = [str(label) for label in self.classes_[weighty]]
        indexes = self.model_.scorer.class_indexes(strings(spelt))
        if sorted(indexes) != list(range(len(spelt))):
            raise ValueError(
                f"nbsql reads the classes {listed(spelt)} as"
                f" {listed(self.model_.tables.classes.labels)}. Rename them, or encode y."
            )
        return weighty[indexes.argsort()]

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. One for which every class is impossible gets the commonest."""
        posteriors = bayes.normalise(self._joint_log_likelihood(X))
        chosen, classes = self.model_.scorer.decide(posteriors), self.model_.tables.classes
        found: NDArray[Any] = self.classes_[self._positions]
        return found[np.where(chosen < 0, classes.preference[0], chosen)]

    def predict_proba(self, X: Any) -> Floats:
        """Rows by `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Their logs, which stay finite where a probability is too small for a float."""
        joint = self._joint_log_likelihood(X)
        logs = np.full((len(joint), len(self.classes_)), -np.inf)
        logs[:, self._positions] = bayes.log_normalise(joint)
        return logs

    def _joint_log_likelihood(self, X: Any) -> Floats:
        validation.check_is_fitted(self, "model_")
        rows, work = Data(self._frame(X, reset=False)), self.model_.scorer.joint_log_likelihood
        return np.concatenate(scored(self.model_, rows, False, work))

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """The rows as a new DataFrame, with the names that the columns had in `fit`."""
        if isinstance(X, pd.DataFrame | pd.Series):
            rows = pd.DataFrame(X)
        elif hasattr(X, "__arrow_c_stream__"):
            rows = frames.as_pandas(X)
        else:
            cells = validation.check_array(X, dtype=None, ensure_all_finite="allow-nan")
            rows = pd.DataFrame(cells).infer_objects()
        validation.validate_data(self, rows, reset=reset, skip_check_array=True)
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        return rows.set_axis(names, axis="columns").reset_index(drop=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
