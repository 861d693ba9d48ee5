"""Keeping a table to one branch, where several separate settings score and their average does not.

The likeliest shot jumps about among the settings that score, and a robot cannot interpolate that.
So each node of the lattice starts from its neighbour's setting, and moves no farther than pays. It
jumps to the likeliest shot only where its branch has fallen well behind that, as when another club
is needed. The constants were set on simulated artillery.
"""

import itertools
from typing import Any

import numpy as np

from playfit.aim.predictors.neighbours import spans
from playfit.aim.recommend import Recommender
from playfit.arrays import Bools, Floats

_REACHES = (0.25, 0.05, 0.01)  # of a control's range, in each round of the search
_MOVE_PENALTY = 3.0  # so that moving a tenth of a range must gain 3 points of chance
_JUMP_PENALTY = 0.07  # of chance, which a jump must gain
_UNBROKEN = 0.7  # of two rows' chance, which halfway between them must keep


class Branches:
    """Paths along the ridge of settings that score, for a model that the Aimer answers.

    Nodes and settings are arrays with an axis for each input, and then one for their columns.
    A name is given as its position in the model's `levels`.
    """

    def __init__(self, model: Recommender) -> None:
        assert model.aimer is not None
        self._model = model
        inputs = model.log.inputs
        self._numeric_axes = [at for at, name in enumerate(inputs) if name not in model.levels]
        ranges = model.aimer.ranges
        self._is_name = np.isin(list(ranges), list(model.levels))
        bounds = np.array([(0, 0) if name in model.levels else ranges[name] for name in ranges]).T
        self._unit: Floats = spans(bounds) * ~self._is_name
        # A control that turns a full circle may run on, since a robot would interpolate the long
        # way round from 359 to 1.
        periods = [model.log.options.get("periods", {}).get(name, np.inf) for name in ranges]
        is_unbounded = self._is_name | (self._unit / 0.999 >= periods)
        self._bounds = np.where(is_unbounded, [[-np.inf], [np.inf]], bounds)
        # Each control in turn, by amounts that are dense near 0. Staying put comes first.
        amounts = np.linspace(0, 1, 16)[1:] ** 2
        moves = np.kron(np.append(amounts, -amounts), np.eye(len(ranges))[:, ~self._is_name]).T
        self._moves = np.vstack([np.zeros(len(ranges)), moves])

    def follow(self, nodes: Floats, likeliest: Floats) -> Floats:
        """A setting for each node: outward from the middle, along each numeric input in turn."""
        settings = likeliest.copy()
        done: list[Any] = [slice(None)] * nodes.shape[-1]
        for axis in self._numeric_axes:
            done[axis] = nodes.shape[axis] // 2
        for axis in self._numeric_axes:
            middle = done[axis]
            for lines in range(middle, nodes.shape[axis]), range(middle, -1, -1):
                for before, line in itertools.pairwise(lines):
                    done[axis] = before
                    start = settings[*done]
                    done[axis] = line
                    settings[*done] = self._climb(nodes[*done], start, likeliest[*done])
            done[axis] = slice(None)
        return settings

    def is_unbroken(self, nodes: Floats, settings: Floats) -> Bools:
        """Whether a robot can interpolate to each node from those before it."""
        is_unbroken = np.ones(nodes.shape[:-1], dtype=bool)
        for axis in self._numeric_axes:
            situations = nodes.swapaxes(0, axis)
            along = settings.swapaxes(0, axis)
            chance = self._model.chances(situations, along)
            halfway = self._model.chances(_midpoints(situations), _midpoints(along))
            is_on_ridge = halfway > _UNBROKEN * np.minimum(chance[1:], chance[:-1])
            changes_name = np.diff(along[..., self._is_name], axis=0).any(axis=-1)
            is_unbroken.swapaxes(0, axis)[1:] &= is_on_ridge & ~changes_name
        return is_unbroken

    def _climb(self, situations: Floats, start: Floats, likeliest: Floats) -> Floats:
        """The settings that best trade their chance against their distance from `start`."""
        travelled = np.zeros_like(start[..., None, :])  # in ranges
        for reach in _REACHES:
            shares = travelled + reach * self._moves
            tried = np.clip(start[..., None, :] + shares * self._unit, *self._bounds)
            chance = self._model.chances(situations[..., None, :], tried)
            gain = chance - _MOVE_PENALTY * np.square(shares).sum(axis=-1)
            best = gain.argmax(axis=-1)[..., None, None]
            travelled = np.take_along_axis(shares, best, axis=-2)
        settings = np.take_along_axis(tried, best, axis=-2)[..., 0, :]
        stay, jump = self._model.chances(situations, np.array([settings, likeliest]))
        return np.where((jump - stay > _JUMP_PENALTY)[..., None], likeliest, settings)


def _midpoints(values: Floats) -> Floats:
    return (values[1:] + values[:-1]) / 2
