from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playfit import InputError, football


def series(names, *, played, playoff_from=99):
    """A against B every week, with these starters for A."""
    rows = [
        (
            2001,
            week,
            week >= playoff_from,
            "A",
            "B",
            *((24, 20) if week <= played else (None,) * 2),
            name,
            "Bee",
        )
        for week, name in enumerate(names, start=1)
    ]
    columns = "season week playoff home_team away_team home_score away_score home_qb away_qb"
    return football.read_schedule(pl.DataFrame(rows, columns.split(), orient="row"))


def test_the_last_starter_is_assumed_and_named():
    result = football.forecast(series(["Ace"] * 8 + ["Sub", None], played=9))
    assert result.frame["home_quarterback"][0] == "Sub"
    assert result.notes[-1].endswith("(quarterbacks= sets another). Check first: A Sub.")


def test_the_usual_starter_opens_the_playoffs():
    schedule = series(["Ace"] * 8 + ["Sub", None], played=9, playoff_from=10)
    assert football.forecast(schedule).frame["home_quarterback"][0] == "Ace"


def test_a_choice_is_the_same_as_naming_him_in_the_schedule():
    starts = ["Tom Ace"] * 8 + ["Sub"]
    chosen = football.forecast(series([*starts, "Sub"], played=9), quarterbacks={"a": "ace"})
    assert chosen.frame.equals(football.forecast(series([*starts, "Tom Ace"], played=9)).frame)
    assert "'ace', taken to be Tom Ace, starts for A from week 10 on." in chosen.notes


def test_a_stranger_counts_as_a_newcomer_and_a_shared_surname_is_refused():
    schedule = series(["Tom Ace", "Tim Ace"] * 4 + ["Tom Ace"], played=8)
    rookie = football.forecast(schedule, quarterbacks={"A": "New Kid"})
    assert rookie.frame["home_margin"][0] < football.forecast(schedule).frame["home_margin"][0] - 1
    assert "newcomer" in " ".join(rookie.notes)
    with pytest.raises(InputError, match="could be Tom Ace, Tim Ace"):
        football.forecast(schedule, quarterbacks={"A": "Ace"})


def test_later_games_allow_for_the_starters_return_unless_the_user_chose():
    schedule = series(["Ace"] * 12 + ["Sub"] + [None] * 5, played=13)
    assumed, chosen = (
        football.track(schedule, quarterbacks=choice).outlook() for choice in ({}, {"A": "Sub"})
    )
    gains = (assumed.games["home_margin"] - chosen.games["home_margin"]).to_list()
    assert gains[0] == 0 and 0.3 < gains[1] < gains[4]
    assert assumed.strengths[0] > chosen.strengths[0]


def test_real_starters_who_rested_are_back_for_the_playoffs(nfl_schedule):
    starters = football.track(nfl_schedule.through(2020, 17)).outlook().quarterbacks
    assert (starters["KC"], starters["PIT"]) == ("Patrick Mahomes", "Ben Roethlisberger")


def test_a_choice_says_so_where_there_is_no_one_to_compare_him_with():
    result = football.forecast(series([None] * 5, played=4), quarterbacks={"A": "Ace"})
    assert "no one to compare Ace with; adjust= moves" in " ".join(result.notes)


def test_the_usual_starter_is_back_when_a_choice_runs_out():
    schedule = series(["Ace"] * 12 + ["Sub"] + [None] * 5, played=13)
    games = football.track(schedule, quarterbacks={"A": ("Sub", 3)}).outlook().games
    assert games["home_quarterback"].to_list() == ["Sub"] * 3 + ["Ace"] * 2


def test_a_quarterback_named_for_one_team_leaves_the_other():
    schedule = series(["Sub"] + ["Ace"] * 8 + ["Ace", None], played=9)
    games = football.track(schedule, quarterbacks={"B": "Ace"}).outlook().games
    assert games.select("home_quarterback", "away_quarterback").rows() == [("Sub", "Ace")] * 2


def test_a_played_game_is_learned_from_with_the_starter_in_its_plays(recent, nfl_drives):
    week = football.Week(2021, 9)
    game = (week.compare() == 0) & (pl.col("away_team") == "GB")  # Love started, for Rodgers
    wrong = {"away_qb_name": "Aaron Rodgers", "away_qb_id": "00-0023459"}
    games = recent.frame.with_columns(
        pl.when(game).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in wrong.items()
    )
    right, listed = (
        football.track(each, nfl_drives) for each in (recent, replace(recent, frame=games))
    )
    gaps = right.games.with_columns(gap=(pl.col("home_margin") - listed.games["home_margin"]).abs())
    assert gaps.filter(game)["gap"][0] > 2
    assert gaps.filter(~game)["gap"].max() < 1e-6
    assert "another starter than the schedule's" in " ".join(listed.notes)


def test_plays_name_the_starters_where_the_schedule_does_not(recent, nfl_drives):
    unnamed = recent.frame.with_columns(pl.when(False).then(pl.col("^.*_qb_.*$")).name.keep())
    games = football.forecast(replace(recent, frame=unnamed), nfl_drives, week=10).frame
    assert games.filter(away_team="KC")["away_quarterback"][0] == "P.Mahomes"


def test_the_note_on_assumed_starters_is_short_and_agrees_with_the_games(recent):
    tracking = football.track(recent.through(2021, 9))
    week = tracking.forecast()
    note = week.notes[-1]
    assert len(note) < 220 and "GB Jordan Love" in note and "Mahomes" not in note
    starters = tracking.outlook().quarterbacks
    for venue in ("home", "away"):
        for team, name in week.frame.select(f"{venue}_team", f"{venue}_quarterback").rows():
            assert starters[team] == name


@settings(max_examples=10, deadline=None)
@given(week=st.integers(1, 18), team=st.integers(0, 31), market=st.booleans(), once=st.booleans())
def test_naming_the_starter_already_assumed_changes_nothing(recent, week, team, market, once):
    listed = recent.before(2021, week)
    schedule = listed if market else recent.through(2021, week - 1)
    plain = football.track(schedule, market=market)
    name = plain.standing.teams[team]
    starter = plain.outlook().quarterbacks[name]
    choice = {name: (starter, 1) if once else starter}
    told = football.track(schedule, market=market, quarterbacks=choice)
    assert told.forecast().frame.equals(plain.forecast().frame)
    assert told.rank().frame.equals(plain.rank().frame)
    # Of a backup, the user also says when the team's usual starter will be back, if at all.
    season = schedule.games(2021).filter(pl.col("home_score").is_not_null())
    starters = pl.concat(
        season.filter(pl.col(f"{venue}_team") == name)[f"{venue}_qb_name"]
        for venue in ("home", "away")
    )
    if (starters == starter).all():
        assert told.games["home_margin"].equals(plain.games["home_margin"])
        assert np.array_equal(told.outlook().strengths, plain.outlook().strengths)


def test_simulated_playoffs_use_this_seasons_starter_and_not_last_years(recent):
    """Prescott missed most of 2020, which Dalton finished for Dallas, and was back for 2021."""
    games = recent.through(2021, 1).frame
    elsewhere = pl.col("^.*_qb_.*$").replace(["Andy Dalton", "00-0027973"], None)
    not_2021 = pl.when(pl.col("season") == 2021).then(elsewhere).otherwise(pl.col("^.*_qb_.*$"))
    tracking = football.track(replace(recent, frame=games.with_columns(not_2021.name.keep())))
    outlook = tracking.outlook()
    dallas = outlook.teams.index("DAL")
    assert outlook.quarterbacks["DAL"] == "Dak Prescott"
    for weeks_ahead in (17, 20):
        strength = outlook.strengths_in(weeks_ahead)[dallas]
        assert strength == pytest.approx(tracking.standing.net[dallas], abs=0.2)


def test_a_starter_who_took_over_late_keeps_his_place_in_the_playoffs():
    schedule = series(["Ace"] * 8 + ["Kid"] * 2 + [None], played=10, playoff_from=11)
    assert football.forecast(schedule).frame["home_quarterback"][0] == "Kid"


def test_the_assumed_starter_is_back_after_a_chosen_one():
    schedule = series(["Ace"] * 9 + ["Kid"] * 7 + [None] * 2, played=16)
    games = football.track(schedule, quarterbacks={"A": "Third:1"}).outlook().games
    assert games["home_quarterback"].to_list() == ["Third", "Kid"]


def test_a_quarterback_back_from_years_of_retirement_is_nearly_a_newcomer(nfl_schedule):
    """Manning last played in 2015, and Brees in 2020."""
    schedule = replace(nfl_schedule, frame=nfl_schedule.frame.filter(pl.col("season") >= 2010))

    def saints_with(name):
        teams = football.rank(schedule, week=14, quarterbacks={"NO": name}).frame
        return teams.row(by_predicate=pl.col("team") == "NO", named=True)

    newcomer, manning, brees = map(saints_with, ["New Kid", "Peyton Manning", "Drew Brees"])
    assert abs(manning["net"] - newcomer["net"]) < 0.3 < 1.5 < brees["net"] - newcomer["net"]
    assert manning["sd"] > newcomer["sd"] and manning["sd"] > brees["sd"]


def test_no_starter_listed_for_the_opener_is_doubted_for_the_rest_of_the_season(recent):
    note = football.forecast(recent.before(2021, 1), week=range(1, 4)).notes[-1]
    assert note.startswith("Assumed") and "Check first" not in note


def test_ranks_and_seasons_name_a_rested_starter_whose_team_has_a_bye(recent):
    schedule = recent.through(2020, 17)
    season = football.simulate_season(schedule, runs=10)
    for result, teams in ((season, 14), (football.rank(schedule), 32)):
        [note] = [note for note in result.notes if note.startswith("Assumed")]
        assert f"{teams} teams" in note and "KC Patrick Mahomes" in note


def test_a_quarterback_lent_to_another_team_comes_back_when_his_weeks_run_out():
    schedule = series(["Ace"] * 9 + [None] * 3, played=9)
    result = football.forecast(schedule, week=range(10, 13), quarterbacks={"B": "Ace:2"})
    starters = result.frame.select("home_quarterback", "away_quarterback").rows()
    assert starters[0] == (None, "Ace") and starters[2] == ("Ace", "Bee")
    assert "A (a newcomer)" in result.notes[-1]
