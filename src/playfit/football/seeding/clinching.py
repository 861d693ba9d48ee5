"""Proving which seeds an NFL team can no longer get, however the open games end, ties included.

A team's seed never suffers from its own win, so its best comes of winning out and its worst of
losing out. That fixes its record. Whether it can then reach a seed is a branch and bound:

1. Branch on whether each rival ends above it, level or below. Counting the rivals bounds the seed.
2. Each game shares two half wins between its teams, so whether those records can all happen is a
   feasible flow (Schwartz, "Possible winners in partially completed tournaments", 1966).
3. Break the ties among the level teams. One team's lead over another at a step is linear in the
   open games' outcomes, so it is at most lead(all tied) + sum |slope of each game|. A team that
   must trail drops out. Where that settles nothing, branch on the game with the steepest slope.

A coin can fall either way, which also covers the steps based on points. A search that runs out of
its budget proves nothing, so every bound holds, though it may not be the tightest.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from playfit.arrays import Ints
from playfit.football.seeding.games import LOSS, TIE, WIN, GameSlots
from playfit.football.seeding.tiebreakers import (
    ACROSS_DIVISIONS,
    WITHIN_DIVISION,
    FinishedSeasons,
    Ties,
    coin,
    head_to_head_sweep,
    strength_of_victory,
)

# The work allowed for a question, in nodes: about 70 ms and 7 ms. In the last two weeks of
# 2002-2021, no question of a playoff place uses it up.
_BUDGET_FOR_A_PLACE = 5_000
_BUDGET_FOR_A_SEED = 500
_NODES_A_TIE = 10  # what breaking one costs
_ROUNDING = 1e-9  # far below any real difference of two percentages
# The direction of a search: towards a team's best seed, or its worst.
_BEST = 1
_WORST = -1
LAST_DIVISION_WINNER = 4  # the lowest seed of a division's winner

Teams = tuple[int, ...]
Decided = tuple[tuple[int, int], ...]
"""Open games, each with the outcome that its home team is given."""


def seed_bounds(
    slots: GameSlots, seeds: int, fixed: Mapping[int, int], seen: tuple[Ints, Ints]
) -> tuple[Ints, Ints]:
    """For each team, a seed that it cannot better, and one that it cannot fall below.

    Args:
        slots: The season.
        seeds: The playoff places in a conference. The seed after the last stands for missing out.
        fixed: The home team's outcome in any of the open games.
        seen: Each team's best and worst seed in some completions. The search starts from those.
    """
    best, worst = np.array(seen)
    for bounds, direction, limit in ((best, _BEST, 1), (worst, _WORST, seeds + 1)):
        for team in np.flatnonzero(bounds != limit).tolist():
            search = _Search(slots, seeds, fixed, team, direction)
            while bounds[team] != limit and search.may_reach(int(bounds[team]) - direction):
                bounds[team] -= direction
    return best, worst


@dataclass
class _Node:
    """Each team's allowed half wins, `low` to `high`, and one completion that stays within them.

    It holds lists, which Python indexes faster than arrays.
    """

    slots: GameSlots
    decided: Decided
    low: list[int]
    high: list[int]
    outcomes: list[int]
    half_wins: list[int]

    def copy(self, decided: Decided = ()) -> "_Node":
        """A copy, in which these games count as decided too."""
        lists = (self.low, self.high, self.outcomes, self.half_wins)
        return _Node(self.slots, self.decided + decided, *map(list, lists))

    def set_outcome(self, game: int, outcome: int) -> None:
        home, away = self.slots.open_pairs[game]
        gain = outcome - self.outcomes[game]
        self.outcomes[game] = outcome
        self.half_wins[home] += gain
        self.half_wins[away] -= gain

    def with_record(self, team: int, low: int, high: int) -> "_Node | None":
        """This node with the team's range narrowed, or None if no completion allows that."""
        node = self.copy()
        node.low[team] = max(low, self.low[team])
        node.high[team] = min(high, self.high[team])
        return node if node.low[team] <= node.high[team] and node.repair(team) else None

    def with_outcome(self, game: int, outcome: int) -> "_Node | None":
        """This node with the game decided, or None if no completion allows that."""
        node = self.copy(((game, outcome),))
        node.set_outcome(game, outcome)
        return node if all(map(node.repair, self.slots.open_pairs[game])) else None

    def repair(self, team: int) -> bool:
        """Bring a team within its range, by augmenting paths. False if no completion does."""
        short = self.low[team] - self.half_wins[team]
        over = self.half_wins[team] - self.high[team]
        gain = 1 if short > 0 else -1
        return all(self._augment(team, gain) for _ in range(max(short, over)))

    def _augment(self, team: int, gain: int) -> bool:
        """Move a half win to or from `team`, along games, as far as a team with room for that."""
        decided = dict(self.decided)
        limit = self.low if gain > 0 else self.high
        paths: dict[int, Decided] = {team: ()}
        queue = [team]
        for here in queue:
            for game, there, sign in self.slots.open_meetings[here]:
                outcome = self.outcomes[game] + gain * sign
                if there in paths or game in decided or not LOSS <= outcome <= WIN:
                    continue
                paths[there] = (*paths[here], (game, outcome))
                has_room = gain * (self.half_wins[there] - limit[there]) > 0
                if has_room:
                    for change in paths[there]:
                        self.set_outcome(*change)
                    return True
                queue.append(there)
        return False


class _Search:
    """The seeds that one team may reach at best, or fall to at worst."""

    def __init__(
        self, slots: GameSlots, seeds: int, fixed: Mapping[int, int], team: int, direction: int
    ) -> None:
        self._slots = slots
        self._seeds = seeds
        self._team = team
        self._direction = direction
        # The team's rivals, by division with its own first. They differ from it in four low bits.
        conference = np.arange(16).reshape(4, 4) ^ team
        self._divisions = [conference[0, 1:].tolist(), *conference[1:].tolist()]

        # The team wins out or loses out, but for the results that are fixed.
        decided = {game: TIE + direction * sign for game, _, sign in slots.open_meetings[team]}
        decided.update(fixed)
        limits = slots.extremes(decided).sum(axis=1).T
        # In the first completion, all the other games are tied.
        outcomes = [decided.get(game, TIE) for game in range(len(slots.home))]
        half_wins = (limits.sum(axis=0) // 2).tolist()
        low, high = limits.tolist()
        self._root = _Node(slots, (*decided.items(),), low, high, outcomes, half_wins)

        # The most half wins that leave each rival below the team, and that leave it not above.
        # Teams may play different numbers of games, so these are equal for one that can't be level.
        games = (slots.opponents >= 0).sum(axis=1).clip(min=1)
        self._below = ((half_wins[team] * games - 1) // games[team]).tolist()
        self._not_above = (half_wins[team] * games // games[team]).tolist()
        self._tie_winners = cache(self._break_tie)
        # The open games that the ties at the current node depend on, the steepest first.
        self._deciding_games: list[int] = []

    def may_reach(self, goal: int) -> bool:
        """False only if no completion gives this seed, or one further in the search's direction."""
        decides_a_place = goal == (self._seeds if self._direction == _BEST else self._seeds + 1)
        self._goal = goal
        self._budget = _BUDGET_FOR_A_PLACE if decides_a_place else _BUDGET_FOR_A_SEED
        return self._branch(self._root)

    def _branch(self, node: _Node | None) -> bool:
        """Whether a completion within this node may meet the goal."""
        if node is None:
            return False
        self._budget -= 1
        self._deciding_games = []
        seeks_best = self._direction == _BEST
        ahead = self._ahead(node.low if seeks_best else node.high, level_ahead=not seeks_best)
        if not self._meets_goal(_seed_behind(ahead)):
            return False
        if self._budget < 0:
            return True

        # The team's own division comes first, since its place there often settles the question.
        children = self._split(node, self._divisions[0])
        if children:
            return any(map(self._branch, children))
        places = [order.index(self._team) for order in self._orders(self._level(node)[0], node)]
        ahead[0] = self._ahead(node.low)[0] + (min(places) if seeks_best else max(places))
        if not self._meets_goal(_seed_behind(ahead)):
            return False

        children = self._split(node, [*itertools.chain(*self._divisions)])
        if children:
            return any(map(self._branch, children))
        if not any(map(self._meets_goal, self._seeds_by_tiebreaks(node))):
            return False
        if not self._deciding_games:
            return True
        game = self._deciding_games[0]
        return any(self._branch(node.with_outcome(game, each)) for each in (WIN, LOSS, TIE))

    def _split(self, node: _Node, rivals: list[int]) -> Iterator[_Node | None] | None:
        """Two branches on one rival's record, or None once every rival is above, level or below.

        It asks first which rivals end on the wrong side of the team, and later which are level.
        The branch that favours the goal comes first.
        """
        for cuts in (self._not_above, self._below)[:: self._direction]:
            undecided = [each for each in rivals if node.low[each] <= cuts[each] < node.high[each]]
            if undecided:
                rival = undecided[0]
                ranges = [(0, cuts[rival]), (cuts[rival] + 1, node.high[rival])]
                return (node.with_record(rival, *each) for each in ranges[:: self._direction])
        return None

    def _meets_goal(self, seed: int) -> bool:
        return self._direction * (self._goal - min(seed, self._seeds + 1)) >= 0

    def _ahead(self, half_wins: list[int], *, level_ahead: bool = False) -> list[int]:
        """The rivals ahead of the team on these records, counted by division."""
        cuts = self._below if level_ahead else self._not_above
        return [sum(half_wins[team] > cuts[team] for team in teams) for teams in self._divisions]

    def _level(self, node: _Node) -> list[Teams]:
        """The teams of each division that must end with the team's record, itself included."""
        own, *others = (
            tuple(
                team
                for team in teams
                if self._below[team] < node.low[team] <= self._not_above[team]
            )
            for teams in self._divisions
        )
        return [(self._team, *own), *others]

    def _seeds_by_tiebreaks(self, node: _Node) -> Iterator[int]:
        """Every seed that the tiebreaks may give, once all rivals are above, level or below."""
        ahead = self._ahead(node.low)
        # A division with no team above this level has its winner at the head of its order.
        winners = [0 if count else 1 for count in ahead]
        for orders in itertools.product(*(self._orders(tie, node) for tie in self._level(node))):
            wins_division = not ahead[0] and orders[0][0] == self._team
            queues = [
                order[:winner] if wins_division else order[winner:]
                for order, winner in zip(orders, winners, strict=True)
            ]
            first = _seed_behind(ahead, may_win_division=wins_division)
            yield from self._seeds_from(first, queues, node)

    def _orders(self, tie: Teams, node: _Node) -> list[Teams]:
        """The orders in which a division's level teams may be placed."""
        if len(tie) < 2:
            return [tie]
        orders = []
        for first in self._placed_first(tie, node):
            others = tuple(team for team in tie if team != first)
            orders += [(first, *rest) for rest in self._orders(others, node)]
        return orders

    def _seeds_from(self, seed: int, queues: list[Teams], node: _Node) -> Iterator[int]:
        """The team's possible seeds, when the heads of these queues contest `seed` and so on."""
        if seed > self._seeds:
            yield seed
            return
        heads = tuple(queue[0] for queue in queues if queue)
        for first in self._placed_first(heads, node):
            if first == self._team:
                yield seed
            else:
                rest = [queue[1:] if first in queue else queue for queue in queues]
                yield from self._seeds_from(seed + 1, rest, node)

    def _placed_first(self, tie: Teams, node: _Node) -> Teams:
        firsts, games = self._tie_winners(tie, node.decided)
        self._deciding_games += games
        return firsts

    def _break_tie(self, tie: Teams, decided: Decided) -> tuple[Teams, list[int]]:
        """The teams that may win a tie, and the open games on which that depends.

        This is step 3 of the module's method. The games that are moved are the tied teams' `own`
        or, once those are known, everyone else's, which still affect the strengths of schedule.
        """
        if len(tie) == 1:
            return tie, []
        self._budget -= _NODES_A_TIE
        pairs = self._slots.open_pairs
        known = self._with_forced(tie, dict(decided))
        left = [game for game in range(len(pairs)) if game not in known]
        own = [game for game in left if not {*tie}.isdisjoint(pairs[game])]
        mutual = [game for game in own if {*tie}.issuperset(pairs[game])]
        games = own or left
        ties = self._each_game_moved(tie, known, games)
        steps = WITHIN_DIVISION if tie[0] // 4 == tie[1] // 4 else ACROSS_DIVISIONS
        for step in steps.values():
            # A sweep and the strength of victory are not linear in the tied teams' own games.
            if step is head_to_head_sweep and mutual and len(tie) > 2:
                return tie, mutual
            if step is coin or (step is strength_of_victory and own):
                break
            scores = step(ties).reshape(-1, len(tie))
            leads = scores[:, :, None] - scores[:, None]  # by run, team and rival
            slopes = abs(leads[1:] - leads[0])
            greatest_leads = leads[0] + slopes.sum(axis=0)
            stays = (greatest_leads > -_ROUNDING).all(axis=1)
            kept = tuple(itertools.compress(tie, stays))
            influence = slopes[:, stays][:, :, stays].sum(axis=(1, 2))
            if influence.sum() > _ROUNDING:
                return kept, [games[influence.argmax()]]
            if kept != tie:
                return self._tie_winners(kept, decided)
        return tie, own

    def _with_forced(self, tie: Teams, decided: dict[int, int]) -> dict[int, int]:
        """With the games of any team that must win out, or lose out, to be in the tie."""
        for team in tie:
            # The half wins that it needs beyond those of tying every game that is left.
            needed = self._not_above[team] - self._root.half_wins[team]
            left = {}
            for game, _, sign in self._slots.open_meetings[team]:
                if game in decided:
                    needed -= sign * (decided[game] - self._root.outcomes[game])
                else:
                    left[game] = sign
            if abs(needed) == len(left):
                decided |= {game: TIE + sign * needed // len(left) for game, sign in left.items()}
        return decided

    def _each_game_moved(self, tie: Teams, known: dict[int, int], games: list[int]) -> Ties:
        """The tie if every game not `known` is tied, and then with each of `games` a home win."""
        slots = self._slots
        run = np.arange(1 + len(games))
        outcomes = np.full((len(slots.home), len(run)), TIE, np.int8)
        outcomes.T[:, list(known)] = list(known.values())
        outcomes[games, run[1:]] = WIN
        seasons = FinishedSeasons(slots.opponents, slots.outcomes(outcomes))
        run_of_entry = run.repeat(len(tie))
        return Ties(seasons, run_of_entry, run_of_entry, np.tile(tie, len(run)))


def _seed_behind(ahead: list[int], *, may_win_division: bool = True) -> int:
    """The seed of a team with this many teams of each division ahead of it, its own first."""
    leaders = len(ahead) - ahead.count(0)
    if may_win_division and not ahead[0]:
        return 1 + leaders
    return LAST_DIVISION_WINNER + 1 + sum(ahead) - leaders
