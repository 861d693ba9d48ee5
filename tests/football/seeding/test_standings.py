from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.data.leagues import NFL_ROUNDS
from playfit.football.data.teams import NFL_DIVISIONS, franchise
from playfit.football.seeding.bracket import Playoffs, nfl_bracket
from playfit.football.seeding.draft import draft_order
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.replay import schedule_as_of
from playfit.football.seeding.tiebreakers import FinishedSeasons, rank_conferences, rank_divisions

DIVISION = {team: name for name, teams in NFL_DIVISIONS.items() for team in teams}


class Rulebook:
    """The tiebreakers, one tie at a time, straight from their written form."""

    def __init__(self, games, coins):
        self.coins = dict(zip(DIVISION, coins, strict=True))
        self.games = {team: [] for team in DIVISION}
        columns = ("home_team", "away_team", "home_score", "away_score")
        for home, away, scored, allowed in games.select(columns).rows():
            share = Fraction(1 + (scored > allowed) - (scored < allowed), 2)
            self.games[home].append((away, share))
            self.games[away].append((home, 1 - share))

    def shares(self, team, against=DIVISION):
        return [share for opponent, share in self.games[team] if opponent in against]

    def record(self, team, against=DIVISION):
        shares = self.shares(team, against)
        return sum(shares) / len(shares) if shares else Fraction(1, 2)

    def strength(self, opponents):
        shares = [share for opponent in opponents for share in self.shares(opponent)]
        return sum(shares) / len(shares) if shares else 0

    def steps(self, team, tied):
        common = set.intersection(*({them for them, _ in self.games[each]} for each in tied))
        conference = [them for them in DIVISION if DIVISION[them][:3] == DIVISION[team][:3]]
        if len({DIVISION[each] for each in tied}) == 1:
            yield self.record(team, tied)
            yield self.record(team, NFL_DIVISIONS[DIVISION[team]])
            yield self.record(team, common)
            yield self.record(team, conference)
        else:
            against = {self.record(team, [them]) for them in tied if them != team}
            yield (against == {1}) - (against == {0})
            yield self.record(team, conference)
            enough = all(len(self.shares(each, common)) >= 4 for each in tied)
            yield self.record(team, common) if enough else 0
        yield self.strength(them for them, share in self.games[team] if share == 1)
        yield self.strength(them for them, _ in self.games[team])
        yield self.coins[team]

    def best(self, teams):
        tied = [team for team in teams if self.record(team) == max(map(self.record, teams))]
        if len(tied) == 1:
            return tied[0]
        for scores in zip(*(self.steps(team, tied) for team in tied), strict=True):
            if len(set(scores)) > 1:
                return self.best([t for t, s in zip(tied, scores, strict=True) if s == max(scores)])
        raise AssertionError("the coin always decides")

    def ranked(self, teams):
        first = self.best(teams)
        rest = [team for team in teams if team != first]
        return [first, *self.ranked(rest)] if rest else [first]

    def conference(self, name):
        queues = [self.ranked(teams) for each, teams in NFL_DIVISIONS.items() if name in each]
        order = self.ranked([queue.pop(0) for queue in queues])
        while len(order) < 16:
            order.append(self.best([queue[0] for queue in queues if queue]))
            queues = [[team for team in queue if team not in order] for queue in queues]
        return order

    def draft(self, rounds_reached):
        def level(team):
            opponents = [them for them, _ in self.games[team]]
            return rounds_reached[team], self.record(team), self.strength(opponents)

        def across_conferences(team, other):
            common = {them for them, _ in self.games[team]} & {t for t, _ in self.games[other]}
            enough = min(len(self.shares(each, common)) for each in (team, other)) >= 4
            return (
                self.record(team, [other]),
                self.record(team, common) if enough else 0,
                self.strength(them for them, share in self.games[team] if share == 1),
                self.coins[team],
            )

        levels, picks = {team: level(team) for team in DIVISION}, []
        conferences = [self.conference("AFC"), self.conference("NFC")]
        while levels:
            lowest = min(levels.values())
            tied = [[team for team in each if levels.get(team) == lowest] for each in conferences]
            one, other = (tied[0] or tied[1])[-1], (tied[1] or tied[0])[-1]
            first = across_conferences(one, other) <= across_conferences(other, one)
            picks.append(one if first else other)
            del levels[picks[-1]]
        return picks


def seeds_of(standings, conference):
    table = standings.to_frame().filter(conference_name=conference).drop_nulls("seed")
    return table.sort("seed")["team"].to_list()


@pytest.mark.parametrize("seed", range(12))
def test_seeds_and_picks_follow_the_rulebook(nfl_games, seed):
    games = nfl_games(seed, ties=[0, 0.05, 0.9, 1][seed % 4], through=0 if seed % 4 < 2 else 16)
    season = SeasonGames.of(football.read_schedule(games))
    # As if some were cancelled.
    season = replace(season, games=season.games.sample(fraction=[1, 1, 0.6][seed % 3], seed=seed))
    random, runs = np.random.default_rng(seed), 5 if season.open_games.height else 1
    outcomes = random.choice([0, 1, 2], (season.open_games.height, runs), p=[0.49, 0.02, 0.49])
    coins = random.random((32, runs))
    finished = FinishedSeasons(season.slots.opponents, season.slots.outcomes(outcomes), coins)
    divisions = rank_divisions(finished)
    field = rank_conferences(finished, divisions, np.arange(runs), 7)
    playoffs = Playoffs(nfl_bracket(2020), season)
    reached, _ = playoffs.play(field, lambda _, games: random.random(games.shape[1:]) < 0.5)
    picks = draft_order(finished, divisions, reached).T
    names = np.array(season.teams)
    for run in range(runs):
        played = season.games
        if season.open_games.height:
            played = played.with_columns(home_score=outcomes[:, run], away_score=1)
        rulebook = Rulebook(played, coins[:, run])
        expected = [rulebook.conference(name)[:7] for name in ("AFC", "NFC")]
        assert names[field.T[run]].tolist() == expected
        assert names[picks[run]].tolist() == rulebook.draft(
            dict(zip(names, reached[:, run], strict=True))
        )


@pytest.mark.parametrize(
    ("season", "first"),
    [(2019, "CIN WAS DET NYG MIA"), (2020, "JAX NYJ HOU ATL CIN"), (2021, "JAX DET HOU NYJ NYG")],
)
def test_the_real_drafts_order(real_schedule, season, first):
    standings = football.standings(real_schedule, season)
    order = [franchise(team) for team in standings.table.sort("pick")["team"]]
    assert order[:5] == first.split()

    games = real_schedule.games(season).with_columns(
        pl.col("home_team", "away_team").map_elements(franchise, pl.String)
    )
    reached = dict.fromkeys(DIVISION, 0)
    for game in games.filter("playoff").iter_rows(named=True):
        stage, home_won = (
            NFL_ROUNDS.index(game["game_type"]),
            game["home_score"] > game["away_score"],
        )
        reached[game["home_team"]] = stage + 1 + home_won
        reached[game["away_team"]] = stage + 2 - home_won
    assert order == Rulebook(games.filter(~pl.col("playoff")), standings.coins.ravel()).draft(
        reached
    )


def test_ties_break_alike_where_integers_have_32_bits(nfl_games, monkeypatch):
    """NumPy 1 on Windows makes 32-bit integers unless it is told otherwise."""
    games = nfl_games(through=6)
    expected = football.simulate_season(games, runs=300).to_frame()
    arange = np.arange

    def narrow_arange(*arguments, **options):
        numbers = arange(*arguments, **options)
        return numbers.astype(np.int32) if numbers.dtype == np.int64 else numbers

    monkeypatch.setattr(np, "arange", narrow_arange)
    assert football.simulate_season(games, runs=300).to_frame().equals(expected)


def test_a_pick_waits_for_its_round(real_schedule):
    picks = [football.standings(real_schedule.through(2021, w)).table["pick"] for w in (18, 19, 21)]
    assert [sorted(each.drop_nulls()) for each in picks] == [[*range(1, n)] for n in (19, 25, 31)]


@pytest.mark.parametrize("season", range(2002, 2022))
def test_seeds_give_the_real_byes_pairings_and_hosts(real_schedule, season):
    standings = football.standings(real_schedule.through(season, 17 + (season > 2020)), season)
    assert all(tie.step != "a coin" for tie in standings.tiebreaks)
    playoffs = real_schedule.games(season).filter(pl.col("playoff"))
    for conference in ("AFC", "NFC"):
        left = seeds_of(standings, conference)
        for stage, byes in (("WC", 8 - len(left)), ("DIV", 0), ("CON", 0)):
            games = playoffs.filter(pl.col("game_type") == stage, pl.col("home_team").is_in(left))
            playing = left[byes:]
            pairs = list(zip(playing, playing[::-1], strict=True))[: len(playing) // 2]
            assert set(games.select("home_team", "away_team").rows()) == set(pairs)
            loser = pl.when(pl.col("home_score") > pl.col("away_score")).then("away_team")
            losers = games.select(loser.otherwise("home_team")).to_series()
            left = [team for team in left if team not in losers]
    assert {franchise(team) for team in standings.to_frame()["team"]} == set(DIVISION)


def test_the_step_that_settled_a_tie_is_named(real_schedule):
    ties = map(str, football.standings(real_schedule, 2006).tiebreaks)
    assert "NFC, seed 6: NYG over GB, by strength of victory" in ties


def test_an_unfinished_season_has_no_standings(nfl_games):
    with pytest.raises(InputError, match="16 games to go"):
        football.standings(football.read_schedule(nfl_games(through=15)))


@pytest.mark.parametrize(
    ("season", "week"), [(2019, 17), (2019, 18), *((2021, w) for w in (18, 19, 20, 21))]
)
def test_a_replay_gains_the_round_that_was_really_played_next(real_schedule, season, week):
    replay = schedule_as_of(real_schedule, season, through_week=week)
    added, real = (each.games(season).filter(week=week + 1) for each in (replay, real_schedule))
    assert set(added["status"]) == {"scheduled"}
    columns = ["game_type", "neutral", "div_game", "home_team", "away_team"]
    ours, theirs = (
        {(*g[:3], frozenset(g[3:])) for g in each[columns].rows()} for each in (added, real)
    )
    assert ours == theirs
    if week < 21:  # the final has no host
        assert set(added["game_id"]) == set(real["game_id"])
    assert replay.next_week() == football.Week(season, week + 1)


def test_a_round_that_is_partly_listed_is_filled_in(real_schedule):
    eve = real_schedule.before(2021, 20)
    partly = replace(eve, frame=eve.frame.head(-3))
    filled = schedule_as_of(partly).games().filter(week=20)
    assert set(filled["game_id"]) == set(eve.games().filter(week=20)["game_id"])


def test_the_bracket_has_seeds_and_scores(real_schedule):
    bracket = football.standings(real_schedule.through(2021, 20)).bracket
    assert bracket["game_type"].to_list() == ["WC"] * 6 + ["DIV"] * 4 + ["CON"] * 2
    assert ("DIV", "AFC", "TEN", "CIN", 1, 4, 16, 19) in bracket.rows()
    assert bracket.row(-1) == ("CON", "NFC", "LA", "SF", 4, 6, None, None)


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ({"week": 11}, "week=11 is still to come: week 10 has 16 games"),
        ({"through_week": 10}, "through_week=10 is still to come"),
        ({"week": 30}, "no games in week 30 of 2020"),
        ({"week": 3, "through_week": 2}, "not both"),
    ],
)
def test_a_week_that_has_not_come_is_refused(nfl_games, cut, message):
    schedule = football.read_schedule(nfl_games(through=9))
    assert schedule_as_of(schedule, week=10).next_week() == football.Week(2020, 10)
    with pytest.raises(InputError, match=message):
        schedule_as_of(schedule, **cut)


@pytest.mark.parametrize("games", [178, 256, 270, 271])
def test_a_season_that_stops_at_the_last_game_played_has_no_standings(real_schedule, games):
    stopped = real_schedule.games(2021).drop("status").head(games)
    for call in (football.standings, football.simulate_season):
        with pytest.raises(InputError, match="blank scores"):
            call(stopped)
    assert len(schedule_as_of(football.read_schedule(stopped))) == games


def test_only_a_single_absent_game_is_taken_as_cancelled(real_schedule, nfl_games):
    games = real_schedule.games(2021).drop("status")
    assert "as cancelled" in football.standings(games[1:]).notes[-1]
    assert football.standings(nfl_games(season=2030)).notes == ()
    with pytest.raises(InputError, match="not 17"):
        football.standings(games.filter(pl.col("week") > 1))
