import polars as pl
import pytest

from playfit import InputError, football

SPREAD = pl.col("spread_line")


def spreads(games, **options):
    return football.read_schedule(games, **options).frame["spread_line"]


def test_every_way_to_write_a_spread_gives_one_sign(season):
    favorite = pl.when(SPREAD > 0).then("home_team").when(SPREAD < 0).then("away_team")
    written = pl.when(SPREAD == 0).then(pl.lit("PK")).otherwise((-SPREAD).cast(pl.String))
    for columns in (
        {"home_spread": written},
        {"Away Line": SPREAD},
        {"Favorite": favorite.otherwise(pl.lit("PICK")), "Spread": -SPREAD.abs()},
    ):
        assert spreads(season.with_columns(**columns).drop("spread_line")).equals(spreads(season))


def test_a_spread_of_unknown_sign_is_never_ignored_in_silence(season):
    games = season.rename({"spread_line": "Vegas Spread"})
    assert "columns={'home_spread': 'Vegas Spread'}" in football.read_schedule(games).notes[0]
    with pytest.raises(InputError, match="did not read 'Vegas Spread'"):
        football.read_schedule(season, lines=games)
    assert spreads(games, columns={"spread_line": "Vegas Spread"}).equals(spreads(season))


def test_a_games_line_is_the_median_over_bookmakers_whoever_they_put_at_home():
    game = {"season": 2020, "week": 1, "home_team": "KC", "away_team": "HOU"}
    games = pl.DataFrame([game | {"home_score": 34, "away_score": 20}])
    turned = {"home_team": "Houston Texans", "away_team": "Kansas City Chiefs"}
    quotes = [
        game | {"book": "a", "home_spread": -3.0, "home_ml": -120, "away_ml": 100},
        game | {"book": "a", "home_spread": -3.0, "home_ml": -120, "away_ml": 100},
        game | turned | {"book": "b", "home_spread": 4.0, "home_ml": -110, "away_ml": 110},
    ]
    read = football.read_schedule(games, lines=pl.DataFrame(quotes)).frame
    assert read["spread_line", "home_moneyline", "away_moneyline"].row(0) == (3.5, -105, -105)


@pytest.mark.parametrize("keys", [["season", "week"], ["gameday"], ["season"]])
def test_lines_find_their_games_by_week_or_by_date(season, keys):
    lines = season.select(*keys, "home_team", "away_team", "spread_line")
    schedule = football.read_schedule(season.drop("spread_line"))
    assert spreads(schedule, lines=lines).equals(spreads(season))


def test_lines_that_fit_no_game_or_several_are_refused(season):
    with pytest.raises(InputError, match="No line matches"):
        football.read_schedule(season, lines=season.with_columns(season=2019))
    two = pl.concat([season, season.with_columns(season=2019)], how="vertical_relaxed")
    with pytest.raises(InputError, match="fits several games"):
        spreads(two.drop("gameday"), lines=season["home_team", "away_team", "spread_line"])


def test_college_lines_are_the_median_of_each_games_rows(data):
    schedule = football.read_schedule(data / "college" / "*-202?.csv")
    rows = pl.concat(
        pl.read_csv(data / "college" / f"lines-{year}.csv")["game_id", "spread", "over_under"]
        for year in (2020, 2021)
    )
    key = rows.group_by(pl.col("game_id").cast(pl.String)).median()
    key = key.with_columns((pl.col("spread", "over_under") * 2).round() / 2)
    both = schedule.frame.join(key, "game_id")
    assert len(both) == len(key) and both["spread_line"].equals(-both["spread"], check_names=False)
    assert both["total_line"].equals(both["over_under"], check_names=False)


@pytest.mark.parametrize(("year", "weeks"), [(2005, (1, 21)), (2019, (6, 8)), (2021, (1, 2))])
def test_a_reversed_stretch_is_found_wherever_it_lies(nflverse, year, weeks):
    stretch = (pl.col("season") == year) & pl.col("week").is_between(*weeks)
    games = nflverse.drop("home_moneyline", "away_moneyline")
    with pytest.raises(InputError, match=f"of {year}, the spreads .* look reversed"):
        spreads(games.with_columns(SPREAD * pl.when(stretch).then(-1).otherwise(1)))


def test_moneylines_show_that_one_week_still_to_come_is_reversed(nflverse):
    games = nflverse.filter(season=2021, week=1).with_columns(
        -SPREAD, home_score=None, away_score=None
    )
    with pytest.raises(InputError, match="to week 1 of 2021"):
        spreads(games)


def test_decimal_odds_are_not_taken_for_moneylines(season):
    schedule = football.read_schedule(season.with_columns(home_moneyline=1.91, away_moneyline=1.91))
    assert schedule.frame.equals(football.read_schedule(season).frame)
    assert "256 values of home_moneyline taken as not posted" in schedule.notes[0]


def test_lines_find_the_games_of_a_site_that_counts_weeks_differently(data):
    lines = data / "college" / "lines-2019.csv"
    ours = football.read_schedule(
        data / "layouts" / "sports-reference-college-2019.csv", lines=lines
    )
    key = football.read_schedule(data / "college" / "games-2019.csv", lines=lines)
    both = ours.frame.join(key.frame, ["home_team", "away_team", "home_score", "away_score"])
    assert len(both) > 550 and both["spread_line"].eq_missing(both["spread_line_right"]).all()
    # The two sites name some 30 colleges differently, and every line still finds its game.
    assert ours.frame["spread_line"].count() == key.frame["spread_line"].count()
    misspelt = pl.read_csv(lines).with_columns(pl.col("home_team").replace("LSU", "L.S.U"))
    lost = football.read_schedule(ours, lines=misspelt)
    assert "has no team called L.S.U" in lost.notes[-1]


def test_one_bookmaker_with_the_other_sign_is_named(data):
    lines = pl.read_csv(data / "college" / "lines-2021.csv", infer_schema_length=None)
    lines = lines.drop("formatted_spread")
    sign = pl.when(provider="Bovada").then(-1).otherwise(1)
    with pytest.raises(InputError, match=r"^The frame, row 4: .* favour the opposite teams"):
        football.read_schedule(
            data / "college" / "games-2021.csv", lines=lines.with_columns(pl.col("spread") * sign)
        )


def test_a_line_that_its_own_row_contradicts_is_not_believed(nflverse, data):
    games = nflverse.filter(season=2021)
    widest = SPREAD.max() == SPREAD
    flipped = spreads(games.with_columns(SPREAD * pl.when(widest).then(-1).otherwise(1)))
    assert flipped.null_count() == games.select(widest.sum()).item()
    lines = pl.read_csv(data / "college" / "lines-2021.csv", infer_schema_length=None)
    lines[0, "spread"] = 18.5
    with pytest.raises(InputError, match=r"row 1: the spread goes against 'Air Force -18\.5'"):
        spreads(data / "college" / "games-2021.csv", lines=lines)


def test_a_week_of_one_placeholder_is_not_believed(season):
    games = season.with_columns(spread_line=pl.when(pl.col("week") > 12).then(-1).otherwise(SPREAD))
    assert spreads(games).count() == 12 * 16


def test_odds_that_do_not_add_up_with_their_opposite_are_left_out(season):
    odds = {"over_odds": [1100, 0, -105, -110], "under_odds": [-110, -110, -115, None]}
    read = football.read_schedule(season[:4].hstack(pl.DataFrame(odds))).frame.sort("over_odds")
    assert read["over_odds", "under_odds"].rows() == [(None, None)] * 2 + [
        (-110, None),
        (-105, -115),
    ]


def test_spreads_that_are_all_positive_are_refused(season):
    with pytest.raises(InputError, match=r"in 2020 the spreads all favour one side"):
        spreads(season.with_columns(SPREAD.abs()))


def _with_home_spreads(*spreads):
    games = {"week": 1, "home": list("ABC"), "away": list("DEF"), "home_spread": spreads}
    return football.read_schedule(pl.DataFrame(games | {"home_score": None, "away_score": None}))


@pytest.mark.parametrize("spreads", [("(3.5)", "7", "(1)"), ("(-3.5)", "(+7)", "-1")])
def test_brackets_are_read_where_their_meaning_is_plain(spreads):
    assert _with_home_spreads(*spreads).frame["spread_line"].to_list() == [3.5, -7, 1]


@pytest.mark.parametrize("spreads", [("(3.5)", "7", "-1"), ("(3.5)", "(7)", "(1)")])
def test_brackets_in_doubt_are_named_as_the_cause(spreads):
    schedule = _with_home_spreads(*spreads)
    assert schedule.frame["spread_line"][0] is None
    assert "brackets may or may not stand for a minus sign" in " ".join(schedule.notes)


@pytest.mark.parametrize(("quotes", "line"), [((3, 35), None), ((3, 4, 35), 4), ((3, 9), 6)])
def test_no_line_is_made_up_between_bookmakers_who_are_far_apart(quotes, line):
    game = {"season": 2020, "week": 1, "home_team": "A", "away_team": "B"}
    games = pl.DataFrame([game | {"home_score": 34, "away_score": 20}])
    lines = pl.DataFrame([game | {"spread_line": each, "total_line": 45} for each in quotes])
    schedule = football.read_schedule(games, lines=lines)
    assert schedule.frame["spread_line", "total_line"].row(0) == (line, 45)
    assert ("row 1: B at A" in " ".join(schedule.notes)) == (line is None)
