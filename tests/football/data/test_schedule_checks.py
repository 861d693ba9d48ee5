import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.data.teams import franchise

SCORES, TEAMS = ("home_score", "away_score"), ("home_team", "away_team")
WEEK, SPREAD = pl.col("week"), pl.col("spread_line")


def edited(games, where, **cells):
    where = pl.int_range(pl.len()) == where if isinstance(where, int) else where
    values = {
        name: cell if isinstance(cell, pl.Expr) else pl.lit(cell) for name, cell in cells.items()
    }
    return games.with_columns(
        pl.when(where).then(value).otherwise(name).alias(name) for name, value in values.items()
    )


def turned(games):
    swaps = dict(zip(TEAMS + SCORES, TEAMS[::-1] + SCORES[::-1], strict=True))
    return games.rename(swaps).select(games.columns).with_columns(-SPREAD)


def scored(games, where, home, away):
    return edited(games, where, home_score=home, away_score=away)


# Each takes the clean season, a played row and its week, and gives one source or several.
HARMLESS = {
    "a game twice": lambda g, row, _: g.vstack(g[row]),
    "two overlapping files": lambda g, row, _: [g[: row + 9], g[row:]],
    "last week's file too": lambda g, _, week: [scored(g, week <= WEEK, None, None), g],
    "games to come at 0-0": lambda g, *_: g.with_columns(pl.col(SCORES).fill_null(0)),
    "one score too early": lambda g, row, _: scored(g, 200 + row % 50, None, 3),
    "a nickname": lambda g, row, _: edited(g, pl.col("home_team") == "KC", home_team="Chiefs"),
    "a postponement": lambda g, row, week: edited(g, row, week=week - 1),
    "a week too late": lambda g, row, week: edited(g, row, week=week + 1),
    "an all-star game": lambda g, row, _: g.vstack(edited(g[row], 0, home_team="X", away_team="Y")),
    "no weeks": lambda g, *_: g.drop("week"),
    "no season": lambda g, *_: g.drop("season"),
    "shuffled": lambda g, row, _: g.sample(fraction=1, shuffle=True, seed=row),
}
HARMFUL = {
    "a copy that disagrees": lambda g, row, _: scored(g[row], 0, 99, 0).vstack(g),
    "a copy with sides swapped": lambda g, row, _: turned(g[row]).vstack(g),
    "a game under two weeks": lambda g, row, _: g.vstack(g[row].with_columns(WEEK + 1)).drop(
        "gameday"
    ),
    "a week missing": lambda g, _, week: g.filter(week != WEEK),
    "half a week missing": lambda g, _, week: g.remove(week == WEEK, WEEK.cum_count() % 2 == 0),
    "a week's scores lost": lambda g, _, week: scored(g, week == WEEK, None, None),
    "a week at 0-0": lambda g, _, week: scored(g, week == WEEK, 0, 0),
    "one score lost": lambda g, row, _: edited(g, row, away_score=None),
    "a score on a later row": lambda g, row, _: scored(g, 200 + row % 50, 7, 3),
    "a wrong team": lambda g, row, _: edited(g, row, home_team=g["home_team"][row ^ 1]),
    "a misspelt team": lambda g, row, _: edited(g, row, home_team="Kansas Cty"),
    "a week too late, undated": lambda g, row, week: edited(g, row, week=week + 1).drop("gameday"),
    "spreads reversed": lambda g, _, week: edited(
        g, WEEK.is_between(week, week + 2), spread_line=-SPREAD
    ),
    "spreads unsigned": lambda g, *_: g.with_columns(-SPREAD.abs()),
}


def outline(source):
    games = football.read_schedule(source).to_frame()
    rows = games.select(*TEAMS, "season", "week", *SCORES, "spread_line", "status").rows()
    return sorted((franchise(home), franchise(away), *rest) for home, away, *rest in rows)


@pytest.mark.parametrize("kind", HARMLESS | HARMFUL)
def test_a_damaged_season_gives_the_clean_games_or_is_refused(season, kind):
    clean = outline(season)
    for row in np.random.default_rng(0).integers(16, 160, 4).tolist():
        damaged = (HARMLESS | HARMFUL)[kind](season, row, season["week"][row])
        if kind in HARMLESS:
            assert outline(damaged) == clean
        else:
            with pytest.raises(InputError):
                outline(damaged)


def test_all_of_a_tables_problems_are_told_in_one_run(season):
    games = edited(edited(season, 3, home_score=-1), 40, home_team="Kansas Cty")
    games = edited(games, WEEK.is_between(7, 10), spread_line=-SPREAD)
    games = games.vstack(edited(games[70], 0, home_score=69)).filter(WEEK != 13)
    with pytest.raises(InputError) as refusal:
        football.read_schedule(games)
    told = ("row 4: home_score is -1", "row 41: 'Kansas Cty'", "row 71: ")
    for each in (*told, "week 13 of 2020 lacks", "look reversed"):
        assert each in str(refusal.value)


def test_a_forfeit_entered_ahead_is_no_second_game_of_its_week(season):
    schedule = football.read_schedule(scored(season, 230, 2, 0))
    assert schedule.next_week().week == 12 and "forfeited" in schedule.notes[0]


def test_a_lost_row_of_the_nfls_season_is_pointed_out(season):
    notes = football.read_schedule(season[:-1]).notes
    assert "has only 15 regular games in 2020" in notes[0]


def test_a_status_is_believed(season):
    status = pl.when(pl.col("home_score").is_not_null()).then(pl.lit("Final/OT"))
    games = season.with_columns(status=status.otherwise(pl.lit("Scheduled")))
    for row, word in ((20, "Postponed"), (40, "Canceled"), (41, "cancelled"), (175, "In Progress")):
        games = edited(games, row, status=word)
    counts = dict(football.read_schedule(games).to_frame()["status"].value_counts().rows())
    assert counts == {"played": 172, "postponed": 1, "cancelled": 2, "scheduled": 81}
    flagged = season.with_columns(completed=WEEK < 11)
    assert football.read_schedule(flagged).next_week().week == 11
    with pytest.raises(InputError, match="the status 'maybe' is unknown"):
        football.read_schedule(edited(games, 0, status="maybe"))


def test_a_postponed_game_that_is_listed_again_counts_once(season):
    games = season.with_columns(status=pl.lit(None, pl.String)).drop("gameday")
    early = edited(games[100], 0, week=2, status="postponed")
    assert outline(early.vstack(games)) == outline(games)


def test_colleges_odd_rows_do_not_stop_an_export(data):
    games = pl.read_csv(data / "college" / "games-2021.csv").drop("point_diff", "total_points")
    minor = games.filter(home_conference="SIAC", away_conference="SIAC")[:3]
    again = pl.concat([games[:1], minor[0], edited(minor[1], 0, home_points=99)])
    games = edited(games, pl.col("game_id") == minor["game_id"][2], away_points=None)
    schedule = football.read_schedule(games.vstack(again.with_columns(pl.col("game_id") + 10**9)))
    assert len(schedule) == len(games)
    unplayed = schedule.frame.filter(pl.col("home_score").is_null())["game_id"].cast(pl.Int64)
    assert set(unplayed) == set(minor["game_id"][1:])
    with pytest.raises(InputError, match="disagree about the score"):
        football.read_schedule(games.vstack(edited(games[0], 0, home_points=99)))


def test_real_seasons_are_read_at_every_stage(nflverse):
    for year, week in ((1999, 3), (2001, 16), (2017, 2), (2020, 5), (2020, 12), (2021, 20)):
        games = nflverse.filter(pl.col("season").is_between(year - 1, year))
        to_come = (pl.col("season") == year) & (week < WEEK)
        for cut in (
            edited(games, to_come, home_score=None, away_score=None),
            games.remove(to_come),
        ):
            assert football.read_schedule(cut).notes == ()


def test_the_game_that_2022_cancelled_may_be_left_out(nflverse):
    games = nflverse.filter(season=2021).drop("gameday", "game_id").with_columns(season=2022)
    games = games.with_columns(pl.col(TEAMS).replace({"CIN": "PIT", "PIT": "CIN"}))
    without = games.remove(home_team="BUF", away_team="CIN")
    assert len(without) == len(games) - 1
    odds = football.simulate_season(without, through_week=9, runs=10)
    assert "Took the unlisted game of BUF and CIN as cancelled." in odds.notes
    assert odds.to_frame()["wins"].sum() == pytest.approx(271)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("spreads-reversed-in-2021.csv", "to week 18 of 2021.* look reversed"),
        ("spreads-reversed-three-weeks.csv", "week 1 of 2021.* look reversed"),
        ("a-tab-for-each-season.xlsx", "sheet='y2021'"),
        ("score-on-the-wrong-row.csv", "row 269: NYJ at BUF has a score in week 18"),
        ("game-twice-sides-swapped.csv", "row 129: BUF at JAX is listed twice.* row 274"),
        ("calendar-year.csv", "the season is 2021, but the gameday 2021-01-03 belongs to 2020"),
        ("team-twice-in-a-week.csv", "TB would play 18"),
    ],
)
def test_files_that_once_gave_wrong_answers_are_refused(data, name, message):
    with pytest.raises(InputError, match=message):
        football.read_schedule(data / "faults" / name)


@pytest.mark.parametrize(
    ("name", "sheet", "played"),
    [
        ("a-tab-for-each-season.xlsx", "y2021", None),
        ("playoffs-in-a-round-column.csv", None, 285),
        ("all-games-0-0.csv", None, 0),
        ("postponed-at-0-0.csv", None, 135),
        ("team-renamed.csv", None, 536),
        ("pro-bowl-row.csv", None, 1070),
        ("kickoff-times.csv", None, 136),
    ],
)
def test_files_that_once_gave_wrong_answers_give_nflverses_games(
    data, real_schedule, name, sheet, played
):
    def keyed(schedule):
        teams = pl.col(TEAMS).map_elements(franchise, pl.String)
        return schedule.frame.select("season", "week", "playoff", teams, *SCORES)

    ours = keyed(football.read_schedule(data / "faults" / name, sheet=sheet))
    both = ours.join(keyed(real_schedule), ["season", "week", "playoff", *TEAMS])
    assert len(both) == len(ours) and (both["home_score"] == both["home_score_right"]).all()
    assert played in (None, ours["home_score"].count())


@pytest.mark.parametrize(("year", "week"), [(2012, 1), (2012, 17), (2013, 1), (2013, 17)])
def test_a_table_may_begin_and_end_anywhere_but_lack_no_week_between(nflverse, year, week):
    games = nflverse.filter(pl.col("season").is_between(2011, 2013))
    with pytest.raises(InputError, match=f"week {week} of {year} lacks"):
        football.read_schedule(games.remove(season=year, week=week))
    assert len(football.read_schedule(games[100:-100])) == len(games) - 200


def test_a_mistyped_year_does_not_become_the_latest_season(nflverse):
    games = nflverse.filter(season=2013)
    for year in (2003, 2014, 2031):
        for dropped in ([], ["gameday"], ["gameday", "game_id"]):
            with pytest.raises(InputError, match=f"[Ss]eason (is )?{year}"):
                football.read_schedule(edited(games, 70, season=year).drop(dropped))


@pytest.fixture(scope="module")
def after_week_9(data):
    """A college season in progress, with the ids of its games below the FBS."""
    games = pl.read_csv(data / "college" / "games-2021.csv").filter(season_type="regular")
    games = edited(games, WEEK > 9, home_points=None, away_points=None)
    minor = football.read_schedule(games).frame.filter(home_division="lower", away_division="lower")
    return games, minor.select(pl.col("game_id").cast(int), "week")


@pytest.mark.parametrize(("week", "points"), [(9, (None, None)), (10, (1, 0)), (11, (1, 0))])
def test_the_top_division_tells_how_far_a_college_season_has_got(after_week_9, week, points):
    games, minor = after_week_9
    odd = pl.col("game_id").is_in(minor.filter(week=week)["game_id"][:3].implode())
    schedule = football.read_schedule(
        edited(games, odd, home_points=points[0], away_points=points[1])
    )
    assert schedule.next_week() == football.Week(2021, 10)


def test_the_lower_divisions_are_awaited_while_the_top_one_plays(after_week_9):
    games, minor = after_week_9
    late = pl.col("game_id").is_in(minor.filter(week=9)["game_id"][:3].implode())
    late |= (WEEK == 9) & (pl.col("home_team") == "Florida")
    schedule = football.read_schedule(edited(games, late, home_points=None, away_points=None))
    assert len(schedule.games().filter(week=9, status="scheduled")) == 4


def test_bowls_are_not_learned_as_week_1(data):
    games = pl.read_csv(data / "college" / "games-2019.csv")
    with pytest.raises(InputError, match="seems to hold the bowls"):
        football.read_schedule(games.drop("season_type", "start_date"))
    regular = games.filter(season_type="regular").drop("season_type", "start_date")
    assert len(football.read_schedule(regular)) == len(regular)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nfl-scores-one-row-down.csv", "row 288: PHI 27, GB 20 goes against the 'result'"),
        ("nfl-one-row-2025.csv", "row 428: the season is 2025, but the gameday"),
        (
            "season-type-and-game-type-disagree.csv",
            "row 759: game_type says that this is a regular",
        ),
        ("college-277.csv", "row 533: away_score is 277"),
        ("college-scrapped-game-still-listed.csv", "Hawai'i cannot play both"),
    ],
)
def test_a_row_that_its_table_or_its_league_contradicts_is_named(data, name, message):
    with pytest.raises(InputError, match=message):
        football.read_schedule(data / "faults" / name, about=2024)


@pytest.mark.parametrize(
    "restated",
    [
        {"Result": pl.col("away_score") - pl.col("home_score")},
        {"Margin": (pl.col("home_score") - pl.col("away_score")).abs()},
        {"Total Points": pl.sum_horizontal(SCORES)},
        {"home_win": (pl.col("home_score") > pl.col("away_score")).cast(int)},
        {
            "Winner": pl.when(pl.col("home_score") > pl.col("away_score"))
            .then("home_team")
            .otherwise("away_team")
        },
    ],
)
def test_scores_agree_with_any_column_that_follows_from_them(season, restated):
    games = edited(season, pl.col("home_score") == pl.col("away_score"), home_score=55)
    games = scored(games, 0, 30, 10).with_columns(**restated)
    assert len(football.read_schedule(games)) == len(season)
    with pytest.raises(InputError, match=r"row 1: .* goes against"):
        football.read_schedule(scored(games, 0, 3, 10))
    role = dict.fromkeys(restated, "none")
    assert len(football.read_schedule(scored(games, 0, 3, 10), columns=role)) == len(season)


@pytest.mark.parametrize(
    ("column", "word"),
    [
        ("game_type", "Division"),
        ("game_type", "Conference"),
        ("stage", "Final"),
        ("round", "Semi-pro"),
    ],
)
def test_an_unknown_word_is_asked_about_and_never_guessed(season, column, word):
    games = edited(season.with_columns(pl.lit("REG").alias(column)), WEEK == 4, **{column: word})
    with pytest.raises(InputError, match=f"words={{'{word}': 'MEANING'}}"):
        football.read_schedule(games)
    told = football.read_schedule(games, words={word.lower(): "regular"})
    assert told.frame.equals(football.read_schedule(season).frame)


def test_a_known_word_that_puts_playoffs_in_mid_season_is_refused(season):
    games = edited(season.with_columns(game_type=pl.lit("REG")), 50, game_type="Divisional")
    for league in ("nfl", "general"):
        with pytest.raises(InputError, match=r"row 51: .* the regular season goes on"):
            football.read_schedule(games, league=league)


def test_a_college_under_a_second_name_is_matched_or_refused(data):
    games = pl.read_csv(data / "college" / "games-2019.csv")
    clean = football.read_schedule(games).frame
    once = (pl.col("home_team") == "Ohio State") & (WEEK == 6)
    assert football.read_schedule(edited(games, once, home_team="Ohio St.")).frame.equals(clean)
    for name, dropped in (("Buckeyes", []), ("Ohoi State", ["home_conference", "away_conference"])):
        with pytest.raises(InputError, match=f"'{name}' plays only 1 of"):
            football.read_schedule(edited(games, once, home_team=name).drop(dropped))
    renamed = edited(games, once, home_team="Buckeyes")
    assert football.read_schedule(renamed, words={"Buckeyes": "Ohio State"}).frame.equals(clean)
    assert "Buckeyes" in football.read_schedule(renamed, words={"Buckeyes": "Buckeyes"}).teams()
    moved_back = football.read_schedule(edited(games, once, week=36)).frame
    assert moved_back.remove("playoff").equals(clean.remove("playoff"))


def test_lines_that_nobody_offered_are_left_out(season):
    false = (WEEK == 13) | (pl.int_range(pl.len()) == 3)
    games = edited(edited(season, WEEK == 13, spread_line=0), 3, spread_line=-65)
    schedule = football.read_schedule(games)
    clean = football.read_schedule(edited(season, false, spread_line=None))
    assert schedule.frame.equals(clean.frame) and "17 values of spread_line" in schedule.notes[0]


def test_a_folder_of_mixed_exports_gets_a_short_answer(data):
    with pytest.raises(InputError, match=r"look like schedules: .*cfbd-games") as refusal:
        football.read_schedule(data / "layouts")
    assert len(str(refusal.value).splitlines()) == 3


def test_scores_that_real_football_all_but_never_gives_are_pointed_out(nflverse):
    games = nflverse.filter(season=2021).drop("result", "total")
    with pytest.raises(InputError, match="row 6: home_score is 1,"):
        football.read_schedule(scored(games, 5, 1, 21))


HOME, AWAY = map(pl.col, SCORES)


@pytest.mark.parametrize(
    ("home", "away", "message"),
    [
        (HOME, HOME, "week 9 have the same margin"),
        (24, 17, "week 9 have the same result"),
        (HOME, 17, "week 9 have the same away_score"),
        (HOME.shift(30), AWAY.shift(30), "repeat earlier rows"),
    ],
)
def test_scores_that_were_filled_down_or_pasted_are_refused(season, home, away, message):
    with pytest.raises(InputError, match=message):
        football.read_schedule(scored(season, WEEK == 9, home, away))


def test_a_score_cell_may_say_overtime_or_why_it_has_no_score(season):
    games = season.with_columns(pl.col(SCORES).cast(pl.String), status=pl.lit(None, pl.String))
    for row, remark in enumerate([" OT", "OT", " (OT)", " (2OT)", " 3ot"]):
        games = edited(games, row, home_score=HOME + remark)
    games = edited(games, 9, status="OT")
    assert outline(games) == outline(season)
    games = scored(scored(games, 20, "PPD", "PPD"), 40, "Cancelled", None)
    counts = dict(football.read_schedule(games).to_frame()["status"].value_counts().rows())
    assert counts == {"played": 174, "postponed": 1, "cancelled": 1, "scheduled": 80}


def test_a_game_that_was_moved_is_known_again_by_its_id(season):
    now = season.with_columns(game_id=pl.int_range(pl.len())).drop("gameday")
    before = edited(now, 170, week=12, home_score=None, away_score=None)
    assert football.read_schedule([before, now]).frame.equals(football.read_schedule(now).frame)
    with pytest.raises(InputError, match="another game has the id 7"):
        football.read_schedule(edited(now, 8, game_id=7))


def test_a_college_game_may_be_listed_again_with_other_details(data):
    games = pl.read_csv(data / "college" / "games-2019.csv")
    again = edited(games[300], 0, game_id=1, neutral_site=True)
    assert len(football.read_schedule(games.vstack(again.cast(games.schema)))) == len(games)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"PtsW": "3"}, "the winner has fewer points"),
        ({"Loser/tie": None}, "a team is blank"),
        ({"Loser/tie": "BYE"}, "has a score, but not two teams"),
    ],
)
def test_a_row_by_winner_and_loser_must_be_a_game(data, cells, message):
    games = pl.read_csv(data / "layouts" / "pro-football-reference-2021.csv", infer_schema=False)
    with pytest.raises(InputError, match=f"row 1: .*{message}"):
        football.read_schedule(edited(games, 0, **cells))


def test_a_favourite_must_be_one_of_the_games_teams(data):
    games = pl.read_csv(data / "layouts" / "spreadspoke-2016-2021.csv", infer_schema=False)
    with pytest.raises(InputError, match="row 1: the favourite 'KC' is neither"):
        football.read_schedule(edited(games, 0, team_favorite_id="KC"))


def test_a_game_whose_date_cannot_be_read_goes_by_its_week(season):
    games = edited(season.cast({"gameday": pl.String}), 200, gameday="TBD")
    assert outline(games) == outline(season)
    assert "the date 'TBD' cannot be read" in football.read_schedule(games).notes[0]


def test_a_table_with_only_a_header_is_named(season):
    with pytest.raises(InputError, match=r"^The frame has no games to read"):
        football.read_schedule(season.clear())


@pytest.mark.parametrize("row", [5, 250])
def test_teams_that_are_swapped_against_their_id_are_refused(season, row):
    games = football.read_schedule(season).frame["game_id", "season", "week", *TEAMS, *SCORES]
    swapped = edited(games, row, home_team=pl.col("away_team"), away_team=pl.col("home_team"))
    with pytest.raises(InputError, match=f"row {row + 1}: .* the game_id {games['game_id'][row]}"):
        football.read_schedule(swapped)
    football.read_schedule(edited(swapped.with_columns(neutral=False), row, neutral=True))
    host_first = pl.concat_str("week", *TEAMS, separator="_")
    football.read_schedule(games.with_columns(game_id=host_first))


def test_a_game_that_is_moved_or_postponed_is_named(season):
    home, away = season[TEAMS].row(0)
    games = edited(season.with_columns(status=None), 0, status="Postponed")
    notes = football.read_schedule(games).notes
    assert f"row 1: took {away} at {home} as postponed from week 1." in notes[0]
    notes = football.read_schedule(edited(season, 0, week=5)).notes
    assert f"row 1: moved {away} against {home} from week 5 to week 1," in notes[0]
