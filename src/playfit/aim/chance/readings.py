"""What a bot says of its misses, checked against the outcomes and put in half-widths of the target.

Where the target lies, in a reading's own unit, follows from which readings were makes:

    P(logged make | reading r) = height if |r - centre| < half_width, and otherwise _STRAY

The centre and the half-width are posterior means over a grid. Shots that all go in leave the
half-width in doubt, so a chance is stated for a target that is one sd narrower.

A score is first turned into a distance, by how far it falls short of the best.
"""

import numpy as np
from scipy.special import softmax

from playfit.aim.chance.coordinates import Coordinates, distinct
from playfit.aim.chance.shots import Shots
from playfit.arrays import Bools, Floats

_WIDTH_GRID = np.linspace(-4, 4, 241)  # in prior sds of the half-width's log
_WIDTH_SPREAD = 1.2  # that sd
_USUAL_MISS = 4.0  # tuned: half-widths, for the first misses
_USUAL_MAKE = 0.33
_CENTRE_GRID = np.linspace(-0.4, 0.4, 5)[:, None]  # in half-widths, about the median of the makes
_CENTRED_ODDS = 50  # for zero against each of those: a miss is nearly always read from the centre
# With few shots kept out, many, and most.
_HEIGHTS, _HEIGHT_ODDS = np.array([[0.88, 0.4, 0.04], [1, 0.3, 0.1]])[..., None, None]
_STRAY = 0.01  # the chance of a make that reads as outside the target
_MOST_READINGS = 300  # the latest, which are plenty to place the target's edge
_ONE_SIDED = 12  # so many numbers of one sign, and none of the other, are taken to have no sign
_FIRST_READINGS = 12
_CAUTION = 0.3  # tuned: with few makes, a target that is too small does more harm than the reverse
_REPEATS = 3  # so many equal extreme readings are a code
_STRUGGLE = 14  # misses must once have led makes by this many, before a reading is distrusted
_PILE = 16  # tuned: so many more misses on one side than on the other
_FARTHEST = 1e4  # half-widths; keeps squares finite
_FLATTENING = 0.8  # tuned: most scales of scores flatten out far from the target


class MissScale:
    """How to read the misses of a log. Arrays have a row for each axis that is read.

    Attributes:
        axes: The columns of `Shots.miss` that are in use.
        codes: Numbers that are no measurements, each with NaN or the side that it stands for.
        top_score: The score of a perfect shot, if scores are used in place of misses.
        is_unsigned: Whether the numbers say only how close a shot was.
        dimensions: How many axes the miss distance has.
        kind: What two scales share if they read misses in the same way.
        centres: The reading of a perfect shot.
        half_widths: How far from that a shot still goes in.
        doubts: The factor by which that may well be out.
        notes: What was distrusted.
    """

    def __init__(self, shots: Shots, coordinates: Coordinates) -> None:
        self.axes = np.flatnonzero(~np.isnan(shots.miss).all(axis=0)).tolist() or [0]
        self.codes = _codes(shots)
        self.top_score: float | None = None
        self.is_unsigned = False
        self.notes = [
            f"Many shots have a miss of exactly {code:g}, which cannot be a measurement, so it is "
            "taken to mean that the miss was not seen."
            for code, meaning in self.codes.items()
            if np.isnan(meaning) and (code or (shots.miss[shots.missed] == 0).sum() >= _REPEATS)
        ]
        values = self._values(shots)
        signs = np.sign(np.nan_to_num(values))
        is_one_sided = abs(signs.sum()) == np.abs(signs).sum()
        evidence = (np.abs(signs) * (1 + 2 * shots.made)).sum()  # a poor guess errs one way too
        scores = distinct(shots.score)[::-1]
        if len(scores) > 1 and np.isfinite(shots.score).sum() > 2 * np.count_nonzero(signs[0]):
            self.is_unsigned = True
            self._least_score = scores[-1]
            # Until a shot has gone in, the best score so far is some way short of perfect.
            shortfall = (scores[0] - scores[len(scores) // 2]) / (2 + 4 * shots.made.sum())
            self.top_score = scores[0] + max(shortfall, (scores[0] - scores[1]) / 2)
        elif np.isfinite(values).any() and is_one_sided and evidence >= _ONE_SIDED:
            self.is_unsigned = True
            self.notes.append(
                "Every miss has the same sign, so it is taken as a distance that does not say "
                "which way the shot missed. A signed miss teaches more."
            )
        if self._is_misleading(shots, coordinates):
            self.notes.append(
                "The miss does not tell good shots from bad, so it is ignored."
                if self.top_score is None
                else "A higher score does not lead to makes, so the score is ignored."
            )
            if self.top_score is None:
                self.axes = []
            self.top_score = None
            self.is_unsigned = False
        values = self._values(shots)
        # One score does not say whether one thing must be right, or two.
        is_round = self.is_unsigned and coordinates.is_control.sum() > 1
        self.dimensions = 2 if is_round else len(values)
        self.kind = self.axes, self.is_unsigned
        edges = [_edges(axis, shots, self.is_unsigned) for axis in values]
        self.centres, self.half_widths, self.doubts = np.transpose(edges)[..., None]
        if self.top_score is not None and shots.made.any():  # the best score lies well inside
            self.half_widths = np.maximum(self.half_widths, 2 * np.nanmin(values))

    def read(self, shots: Shots) -> tuple[Floats, Floats]:
        """The numbers and the words, as `Design` has them."""
        values = self._values(shots)
        scaled = np.clip((values - self.centres) / self.half_widths, -_FARTHEST, _FARTHEST)
        is_word = np.isinf(values)
        signs = np.sign(values)
        # A wall throws shots off to one side, and those would outvote the few that get past it.
        # So if the misses before the second make pile up on one side, they are left unread.
        early = np.where(np.isfinite(values) & (shots.made.cumsum() < 2), signs, 0)
        is_walled = (early * early.sum(axis=1, keepdims=True) >= _PILE) & (not self.is_unsigned)
        return np.where(is_word | is_walled, np.nan, scaled), np.where(is_word, signs, 0)

    def _is_misleading(self, shots: Shots, coordinates: Coordinates) -> bool:
        """Whether makes read hardly nearer than the misses of the bot's worst stretch.

        Before there are makes, a score or distance whose best shots all lie at the ends of the
        ranges is taken to lead the wrong way.
        """
        values = self._values(shots)
        is_read = np.isfinite(values).all(axis=0) & shots.scored
        numbers = values[:, is_read]
        made = shots.made[is_read]
        lead = np.where(made, -1, 1).cumsum()
        # A bot that has always aimed well has only lost makes to compare with.
        if lead.max(initial=0) < _STRUGGLE:
            return False
        if not made.any():
            best = coordinates.scaled(shots.points[is_read][numbers[0].argsort()[:_REPEATS]])
            is_at_end = np.abs(best[:, coordinates.is_control]) > 1.45  # an end is 1.65
            return self.is_unsigned and bool(is_at_end.any(axis=1).all())
        if made.sum() >= 8 and not self.is_unsigned:
            numbers = numbers - np.median(numbers[:, made], axis=1, keepdims=True)
        sizes = np.abs(numbers)
        struggles = ~made & (np.arange(len(made)) <= lead.argmax())
        return bool((np.median(sizes[:, made], axis=1) > 0.6 * sizes[:, struggles].mean(1)).all())

    def _values(self, shots: Shots) -> Floats:
        """The readings in their own unit, with NaN for none and an infinity for a side."""
        if self.top_score is not None:
            shortfall = (self.top_score - shots.score[None]) / (self.top_score - self._least_score)
            return np.asarray(-np.log1p(-_FLATTENING * shortfall.clip(0, 1)))
        values = shots.miss.T[self.axes] if self.axes else np.full((1, len(shots)), np.nan)
        for code, meaning in self.codes.items():
            values[values == code] = meaning
        if self.is_unsigned:
            values = np.linalg.norm(values, axis=0, keepdims=True)
            values[np.isinf(values)] = np.nan
        return values


def _codes(shots: Shots) -> dict[float, float]:
    codes = {}
    numbers = np.nan_to_num(shots.miss, posinf=0, neginf=0)
    is_zero = (shots.miss == 0).any(axis=1) & ~numbers.any(axis=1)
    # Many bots write 0 for every make, or for a shot that they did not see land.
    if not numbers[shots.made].any() or is_zero[shots.missed].sum() > 0.1 * shots.missed.sum():
        codes[0.0] = np.nan
    # Shots that share an extreme reading are off the scale, or are coded as 1 and -1. But a reading
    # stands for none if it is unlike the others in size, or far commoner than those beside it.
    values, counts = np.unique(numbers[numbers != 0], return_counts=True)
    # Three times the two neighbours' counts. The added 0 keeps the array from being empty.
    beside = np.convolve(np.append(counts, 0), [3, 0, 3])[1:-2]
    ends = numbers.min(initial=0), numbers.max(initial=0)
    is_spike = (counts > beside) & np.isin(values, numbers[shots.missed])
    for value in values[np.where(np.isin(values, ends), counts >= _REPEATS, is_spike)]:
        largest = np.abs(values[values != value]).max(initial=0)
        is_side = value in ends and 1 / 3 <= largest / abs(value) < 10
        codes[value] = value * np.inf if is_side else np.nan
    return codes


def _usual_log_width(values: Floats, made: Bools) -> float:
    """A guess at the log of the half-width, from the first readings."""
    sizes = np.abs(values) / np.where(made, _USUAL_MAKE, _USUAL_MISS)
    logs = np.log(sizes[np.isfinite(sizes) & (sizes > 0)][:_FIRST_READINGS])
    return float(logs.sum() / max(1, len(logs)))


def _edges(values: Floats, shots: Shots, is_unsigned: bool) -> tuple[float, ...]:
    """The target's centre and half-width along one axis, and the doubt in that half-width."""
    rows = np.flatnonzero(np.isfinite(values) & shots.scored)[-_MOST_READINGS:]
    numbers = values[rows]
    made = shots.made[rows]
    logs = _usual_log_width(values, shots.made) + _WIDTH_SPREAD * _WIDTH_GRID
    widths = np.exp(logs)
    centres = 0 * widths[None]
    if made.sum() >= 5 and not is_unsigned:
        centres = np.vstack([centres, np.median(numbers[made]) + _CENTRE_GRID * widths])
    order = numbers.argsort()
    low, high = numbers[order].searchsorted([centres - widths, centres + widths])
    makes = np.append(0, made[order]).cumsum()
    makes = makes[high] - makes[low]
    misses = high - low - makes
    log_posterior = makes * np.log(_HEIGHTS / _STRAY) + misses * np.log(1 - _HEIGHTS)
    log_posterior += np.log(_HEIGHT_ODDS)
    log_posterior[:, 0] += np.log(_CENTRED_ODDS)
    shares = softmax(log_posterior - _WIDTH_GRID**2 / 2).sum(axis=0)
    of_widths = shares.sum(axis=0)
    mean = of_widths @ logs
    sd = np.sqrt(of_widths @ (logs - mean) ** 2)
    half_width = np.exp(mean + _CAUTION / (1 + made.sum()))
    return (shares * centres).sum(), half_width, np.exp(sd * numbers.any())
