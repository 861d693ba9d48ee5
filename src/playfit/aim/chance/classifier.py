"""The chance of a make, learned from makes and misses alike."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playfit.aim.chance.height import height_of
from playfit.aim.chance.imputation import donors_among, filled
from playfit.aim.chance.likelihood import inside
from playfit.aim.chance.model import Model, in_batches
from playfit.aim.chance.shots import Columns, Shots
from playfit.aim.log.entries import read_back
from playfit.aim.log.layout import MADE
from playfit.aim.predictors.base import Estimator, training_inputs, training_targets
from playfit.arrays import Bools, Floats
from playfit.errors import InputError, check_seed, listing
from playfit.threads import one_thread

_SEARCHED_SHOTS = 1_024  # the ridge is sought among so many, or as many as hold _SEARCHED_MAKES
_SEARCHED_MAKES = 100
_MOST_SHOTS = 30_000  # more would hardly sharpen it
_ROUNDS = 4  # of fitting the ridge and its height in turn
_DRAWS = 100


class MakeProbability(Estimator):
    """P(logged make | x) = height(x) * P(|g(x) + scatter| < 1), for a smooth miss distance g.

    Makes lie on the thin ridge where g is near zero. The ridge may curve or have several branches.
    The height allows for makes that were logged as misses. Nothing needs scaling or tuning, and
    neither units nor the order of rows matter.

    Args:
        seed: Sets where the search for the ridge starts.
        allow_blanks: Take NaN for a value that was not logged, and estimate it from other rows.

    Attributes:
        classes_: The outcomes that the columns of `predict_proba` stand for: miss, make.
        height_: The chance that a well-aimed shot is logged as a make, averaged over the makes.
    """

    def __init__(self, *, seed: int = 0, allow_blanks: bool = False) -> None:
        self.seed = seed
        self.allow_blanks = allow_blanks

    def fit(self, X: ArrayLike, y: ArrayLike, miss: ArrayLike | None = None) -> Self:
        """Learn from shots: `X` has a row of inputs and controls for each, and `y` its outcome.

        `miss` has a signed distance for each, or a pair: NaN for none, inf for "long" and -inf
        for "short".
        """
        check_seed(self.seed)
        points = training_inputs(X, blanks=self.allow_blanks)
        classes, made = _outcomes(y, len(points))
        readings = _readings(miss, len(points))
        rng = np.random.default_rng(self.seed)
        order = rng.permutation(np.lexsort([*readings.T, made, *points.T]))
        shots = Shots.of(points, made, miss=readings)[order[:_MOST_SHOTS]]
        self._donors = donors_among(shots)
        self._model = _fitted(filled(shots, self._donors))
        self.classes_ = classes
        heights = height_of(self._model.height.logits)
        self.height_ = float(np.average(heights, weights=shots.made + 1e-9))
        self._remember_inputs(X, points)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's chance of each of `classes_`: a miss and then a make."""
        points = self._points(X)
        chance = self._model.chances(points)
        return np.column_stack([1 - chance, chance])

    def predict_sd(self, X: ArrayLike) -> Floats:
        """How unsure each row's chance of a make is, as a standard deviation."""
        return in_batches(self._chance_sd, self._points(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likelier outcome for each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of outcomes that `predict` gets right, as in scikit-learn."""
        predicted = self.predict(X)
        return float(np.mean(predicted == _labels(y, len(predicted))))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.input_tags.allow_nan = self.allow_blanks
        return tags

    def _chance_sd(self, points: Floats) -> Floats:
        """The spread of the chance over draws of the miss distance and the height."""
        model = self._model
        chance, _, _, cavity = model.predict(points)
        if cavity is None:
            return np.sqrt(chance * (1 - chance) / 2)  # as for a flat prior
        normals = np.random.default_rng(0).standard_normal((len(cavity.mean), _DRAWS, 1))
        draws = cavity.mean[:, None] + normals * np.sqrt(cavity.variance)[:, None]
        logit, variance = model.height.at(model.design.basis.features(points)[0])
        heights = height_of(logit + normals[0, ::-1] * np.sqrt(variance))
        return np.asarray((inside(draws, cavity.scatter[:, None]) * heights).std(axis=0))

    def _points(self, X: ArrayLike) -> Floats:
        return filled(Shots.of(self.queries(X, blanks=self.allow_blanks)), self._donors).points


@one_thread()
def _fitted(shots: Shots) -> Model:
    """A long log is searched in part. The rest then sharpens the best ridges."""
    columns = Columns.plain(0, shots.points.shape[1])
    enough = shots.made.cumsum().searchsorted(_SEARCHED_MAKES)
    searched = shots[: max(enough, _SEARCHED_SHOTS)]
    model = Model.fit(columns, searched, drifts=False)
    for _ in range(_ROUNDS):
        model = Model.fit(columns, shots, model, drifts=False)
    return model


def _readings(miss: ArrayLike | None, shots: int) -> Floats:
    """The misses as `Shots` holds them."""
    readings = np.full((shots, 2), np.nan)
    if miss is not None:
        try:
            given = np.asarray(miss, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f'miss must hold numbers, with inf for "long" and -inf for "short" ({error}).'
            ) from error
        if given.shape not in [(shots,), (shots, 1), (shots, 2)]:
            raise InputError(
                f"miss needs a number or a pair for each of {shots:,} shots, but its shape is "
                f"{given.shape}."
            )
        readings[:, : given.size // shots] = given.reshape(shots, -1)
    return readings


def _labels(y: ArrayLike, shots: int) -> NDArray[Any]:
    """A label for each shot, as it was given."""
    labels = np.asarray(y).ravel()
    is_text = len(labels) == shots and all(isinstance(label, str) for label in labels.tolist())
    if not is_text:
        training_targets(y, shots)
    return labels


def _outcomes(y: ArrayLike, shots: int) -> tuple[NDArray[Any], Bools]:
    """The labels of a miss and of a make, and whether each shot was a make.

    A word that logs use, such as "hit" or "missed", means what it says. Otherwise the later of two
    labels is the make, as in scikit-learn.
    """
    labels = _labels(y, shots)
    classes = np.unique(labels)
    is_text = isinstance(classes[0], str)
    if not is_text and set(classes) <= {0, 1}:
        classes = np.array([0, 1]).astype(labels.dtype)
    if len(classes) != 2 or (not is_text and (classes % 1).any()):
        raise InputError(
            "Only binary classification is supported. y must hold 1 or 0, or two words, not "
            f"continuous values or other than 2 classes, but it has {len(classes)} class(es): "
            f"{listing(classes, 4)}."
        )
    if is_text:
        first, second = (read_back(MADE, str(label)) for label in classes)
        if first == 1 or second == 0:
            classes = classes[::-1]
    return classes, labels == classes[1]
