"""What makes alone say of one target: a Gaussian process, its gate, and three refinements.

Makes can show that several settings score, whose average would not. Where a target has two
branches, the fit keeps to one. Where one target trades off against others, as speed does against a
swept angle, it is predicted for the values chosen for those. And where the makes are a `tuned`
table, the answer passes through its rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from playfit.aim.grids import RegularGrid
from playfit.aim.log.shots import ShotLog
from playfit.aim.predictors.gate import Decision, Gate
from playfit.aim.predictors.gp.model import AUTO, GaussianProcess
from playfit.aim.predictors.neighbours import Neighbours, is_usual, spans
from playfit.aim.tuned import SUSPECT, TARGET, tuned_grid, tuned_rows
from playfit.arrays import Bools, Floats, Ints
from playfit.errors import argument, counted, listing

# These were set on simulated artillery, to find a trade-off or a branch seldom where there is none.
_FEWEST_TO_TRADE_OFF = 15
_TRADE_OFF = 0.6  # of the noise, left once the earlier targets are known
_FEWEST_TO_BRANCH = 40
_BRANCH_RATIO = 8  # bands farther apart than this are in different units, as rpm and rad/s are

_ROWS_NAMED = 5


class TargetFit:
    """One target's fit to the makes that have it. The options are those of `Recommender`.

    Attributes:
        sources: The columns that it is predicted from: the inputs, and perhaps other targets.
        model: The Gaussian process.
        table: If the makes are a tuned table, its `tuned_grid`.
        notes: What was fitted, and the rows that look wrong. `refine` writes them.
    """

    def __init__(
        self, makes: ShotLog, kernel: str, keep_outliers: bool, max_sd: float | None = None
    ) -> None:
        self.makes = makes
        self.sources = makes.inputs
        self.table: RegularGrid | None = None
        self.notes: list[str] = []
        self._kernel = kernel
        self._robust = kernel == AUTO and not keep_outliers
        self._max_sd = max_sd
        self.model = self._fit(self.sources)

    @property
    def signal_to_noise(self) -> float:
        return float(self.makes.y.std()) / self.model.noise_sd_

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.model, self._max_sd)

    def refine(self, earlier_targets: Sequence[str], *, may_be_tuned: bool) -> None:
        """Follow a tuned table's rows. Otherwise allow for a trade-off, and keep to one branch."""
        strays = np.flatnonzero(~is_usual(self.makes.X).all(axis=1))
        rows = tuned_rows(self.model) if may_be_tuned else None
        if rows is not None:
            self._note_outliers(np.setdiff1d([*self.model.outliers_, *strays], rows))
            self._follow_rows(rows)
            return
        if len(strays):
            where = described(self.makes, strays)
            self.notes.append(f"An input is far from all the others in {where}. Check for a typo.")
        self._allow_for(earlier_targets)
        self._keep_to_one_branch()
        model = self.model
        self._note_outliers(model.outliers_)
        scales = map("{} {:.4g}".format, self.sources, model.length_scale_)
        self.notes.append(
            f"The {'' if model.exact_ else 'approximate '}Gaussian process for {self.makes.target} "
            f"has the {model.kernel_} kernel, a signal sd of {model.signal_sd_:.4g} and a shot "
            f"noise of {model.noise_sd_:.4g}. Its length scales are: {', '.join(scales)}."
        )

    def decide(self, queries: Floats) -> Decision:
        """The gate's decision. Among a tuned table's rows, it fires unless one is suspect."""
        decision = self.gate.decide(queries, names=self.sources)
        table = self.table
        if table is None:
            return decision
        is_inside = (table.nearest_inside(queries) == queries).all(axis=1)
        is_suspect = table.interpolate(queries)[:, SUSPECT] > 0
        # A table with no suspect row needs no second opinion.
        is_vouched_for = is_inside & ~table.values[..., SUSPECT].any()
        trusted = (decision.trusted | is_vouched_for) & ~is_suspect
        is_tabulated = trusted & is_inside & (self._max_sd is None)
        reasons = np.select(
            [is_suspect, is_tabulated],
            ["the tuned rows disagree, as at a jump", "within the tuned table"],
            decision.reasons,
        )
        fire = is_tabulated | (trusted & (decision.sd <= self.gate.max_sd))
        mean = table.extrapolate(queries)[:, TARGET]
        return replace(decision, mean=mean, fire=fire, trusted=trusted, reasons=reasons.tolist())

    def _follow_rows(self, rows: Ints) -> None:
        makes = self.makes
        self.table = tuned_grid(makes.X[rows], makes.y[rows], is_trusted=not self._robust)
        suspects = rows[self.table.values[..., SUSPECT].ravel() > 0]
        if len(suspects):
            self.notes.append(
                f"The table changes abruptly at {described(makes, suspects)}, so it holds fire "
                f"there. Check for a typo, or give {argument('keep_outliers', True)}."
            )
        # An end row may be a shot of its own, such as a close one, so it is named but still fired.
        strays = np.setdiff1d(np.intersect1d(self.model.outliers_, rows), suspects)
        if len(strays):
            where = described(makes, strays)
            self.notes.append(f"The table leaves its curve at {where}. Check for a typo.")
        self.notes.append(f"{makes.target} is a tuned table, so answers pass through its rows.")
        self._robust = False
        self._keep(np.isin(range(len(makes)), rows))

    def _allow_for(self, others: Sequence[str]) -> None:
        """Predict from these other targets too, if that takes away much of the noise."""
        wider = (*self.sources, *others)
        is_known = not np.isnan(self._columns(wider)).any()
        if others and is_known and len(self.makes) >= _FEWEST_TO_TRADE_OFF:
            rival = self._fit(wider)
            if _shot_sd(rival) < _TRADE_OFF * _shot_sd(self.model):
                self.sources = wider
                self.model = rival

    def _keep_to_one_branch(self) -> None:
        may_branch = self._robust and len(self.makes) >= _FEWEST_TO_BRANCH
        branch = _larger_branch(self.model) if may_branch else None
        if branch is not None:
            self.notes.append(
                f"The makes have two separate values of {self.makes.target}, whose average would "
                f"miss. The fit keeps to the band with {branch.sum():,} of the {len(branch):,}."
            )
            self._keep(branch)

    def _note_outliers(self, outliers: Ints) -> None:
        if len(outliers):
            self.notes.append(set_aside_note(self.makes, outliers))

    def _keep(self, rows: Bools) -> None:
        self.makes = self.makes.keep(rows, "set aside")
        self.model = self._fit(self.sources)

    def _fit(self, sources: tuple[str, ...]) -> GaussianProcess:
        model = GaussianProcess(self._kernel, robust=self._robust)
        return model.fit(self._columns(sources), self.makes.y)

    def _columns(self, names: tuple[str, ...]) -> Floats:
        return self.makes.points[:, list(map(self.makes.names.index, names))]


def described(log: ShotLog, shots: Ints | Sequence[int]) -> str:
    """The first few of these shots, each as `row 7 (distance 4, rpm 33200)`."""
    rows = []
    for at in shots[:_ROWS_NAMED]:
        values = map("{} {:g}".format, log.names, [*log.X[at], *log.Y[at]])
        rows.append(f"row {log.rows[at]} ({listing(values, 5)})")
    return ", ".join(rows) + (", and others" if len(shots) > _ROWS_NAMED else "")


def set_aside_note(log: ShotLog, makes: Ints) -> str:
    return (
        f"Set aside {counted(len(makes), 'make')} far from the rest: {described(log, makes)}. "
        f"To fit every make, give {argument('keep_outliers', True)}."
    )


def _larger_branch(model: GaussianProcess) -> Bools | None:
    """The makes on one side of the fit, if it runs through a gap between two bands of them.

    In one band, even a flat one, a quarter of the residuals are under half their local mean size.
    """
    X = model.X_train_
    y = model.y_train_
    some = slice(None, None, len(X) // 500 + 1)
    points = X[some] / spans(X)
    errors = abs(y[some] - model.predict(X[some]))
    near = Neighbours(points).nearest(points, 15).which
    share_in_gap = np.mean(errors <= errors[near].mean(axis=1) / 2)
    standard_error = (0.25 * 0.75 / len(points)) ** 0.5
    if share_in_gap > min(0.15, 0.25 - 3 * standard_error):
        return None
    # A band of zeros, or of the same values in another unit, is a fault in the log: the gate holds.
    is_upper = y > model.predict(X)
    smaller, larger = sorted(abs(np.median(y[band])) for band in (is_upper, ~is_upper))
    if larger > _BRANCH_RATIO * smaller:
        return None
    return is_upper if is_upper.mean() > 0.5 else ~is_upper


def _shot_sd(model: GaussianProcess) -> float:
    """The usual sd of a shot, taken between the makes, since a fit may pass through every one."""
    points = model.places_.points[:: len(model.places_) // 100 + 1]
    between = 0.8 * points + 0.2 * np.roll(points, 1, axis=0)
    return float(np.median(model.predict(between, True, include_noise=True)[1]))
