"""scikit-learn's estimator protocol, without needing scikit-learn."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from playfit.aim import checks
from playfit.arrays import Floats
from playfit.errors import InputError, listing


class Estimator:
    """`__init__` stores its options unchanged; what `fit` learns ends in an underscore.

    Attributes:
        n_features_in_: The number of inputs.
        feature_names_in_: Their names, if fitted on a frame. Frames of queries then go by name.
    """

    n_features_in_: int
    feature_names_in_: list[str]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **options: Any) -> Self:
        known = self.get_params()
        if unknown := options.keys() - known.keys():
            raise InputError(
                f"{type(self).__name__} has no option {listing(sorted(unknown))}. "
                f"It has {listing(known) or 'none'}."
            )
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags  # only scikit-learn calls this

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))

    def _remember_inputs(self, X: ArrayLike, inputs: Floats) -> None:
        """Mark the estimator as fitted. Call it last, so that a refused fit changes nothing."""
        self.n_features_in_ = inputs.shape[1]
        vars(self).pop("feature_names_in_", None)
        if (names := checks.column_names(X)) is not None:
            self.feature_names_in_ = names

    def _queries(self, X: ArrayLike, *, blanks: bool = False) -> Floats:
        if not hasattr(self, "n_features_in_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y) first.")
        names = vars(self).get("feature_names_in_")
        return checks.query_inputs(X, self.n_features_in_, names, blanks=blanks)


class Predictor(Estimator, ABC):
    """Predicts the target to fire at from the inputs of past makes."""

    _inputs: Floats
    _targets: Floats

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from makes: `X` has a row of inputs for each, and `y` the target that worked."""
        inputs = checks.training_inputs(X)
        targets = checks.training_targets(y, len(inputs))
        self._learn(inputs, targets)
        self._inputs, self._targets = inputs, targets
        self._remember_inputs(X, inputs)
        return self

    def add(self, x: ArrayLike, target: ArrayLike) -> Self:
        """Take in one more make, or several."""
        new_inputs = self._queries(x)
        new_targets = checks.training_targets(target, len(new_inputs), "target")
        if not len(new_targets):
            return self
        inputs = np.concatenate([self._inputs, new_inputs])
        targets = np.concatenate([self._targets, new_targets])
        self._extend(inputs, targets, len(new_targets))
        self._inputs, self._targets = inputs, targets
        return self

    @abstractmethod
    def predict(self, X: ArrayLike) -> Floats:
        """The target for each row of `X`."""

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """R squared, as scikit-learn's regressors give it."""
        predicted = self.predict(X)
        actual = checks.training_targets(y, len(predicted))
        error, variance = np.mean((actual - predicted) ** 2), actual.var()
        return float(1 - error / variance if variance else error == 0)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    @abstractmethod
    def _learn(self, inputs: Floats, targets: Floats) -> None: ...

    def _extend(self, inputs: Floats, targets: Floats, added: int) -> None:
        """Update for these makes, of which the last `added` are new."""
        self._learn(inputs, targets)
