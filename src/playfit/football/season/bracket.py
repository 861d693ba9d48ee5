"""The NFL's playoffs, in many runs at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Bools, Ints

ROUNDS = 4

Play = Callable[[int, Ints, Ints], Bools]
"""Given the round from 0, and hosts and visitors of shape (runs, ...), whether each host wins."""


@dataclass(frozen=True)
class Champions:
    """Each run's two conference champions, and its winner of the final."""

    conferences: Ints
    title: Ints


def first_round(seeds: Ints) -> tuple[Ints, Ints]:
    """The hosts and the visitors. Eight places less the number of seeds go unfilled as byes."""
    playing = seeds[:, :, 8 - seeds.shape[2] :]
    games = playing.shape[2] // 2
    return playing[:, :, :games], playing[:, :, : games - 1 : -1]


def play_bracket(seeds: Ints, play: Play) -> Champions:
    """In each round, the best seed left hosts the worst. The final's first team is the AFC's."""
    places = np.broadcast_to(np.arange(seeds.shape[2]), seeds.shape)
    hosts, visitors = first_round(places)
    resting = places[:, :, : 8 - seeds.shape[2]]
    for stage in range(ROUNDS - 1):
        won = play(stage, *(np.take_along_axis(seeds, side, axis=2) for side in (hosts, visitors)))
        places = np.sort(np.dstack([resting, np.where(won, hosts, visitors)]), axis=2)
        games = places.shape[2] // 2
        resting, hosts, visitors = (
            places[:, :, :0],
            places[:, :, :games],
            places[:, :, ::-1][:, :, :games],
        )
    finalists = np.take_along_axis(seeds, places, axis=2)[:, :, 0]
    afc, nfc = finalists.T
    return Champions(finalists, np.where(play(ROUNDS - 1, afc, nfc), afc, nfc))
