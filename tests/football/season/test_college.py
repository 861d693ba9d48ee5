from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.season.college_field import Selection
from playfit.football.season.college_rules import FORMATS
from playfit.football.season.conditioning import ConditionalSampler
from playfit.football.season.conferences import Conferences
from playfit.football.season.sampler import GameSampler
from playfit.football.season.simulation import play_out
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.games import SeasonGames

FIELD_OF_2024 = (
    *("Oregon", "Georgia", "Boise State", "Arizona State", "Texas", "Penn State", "Notre Dame"),
    *("Ohio State", "Tennessee", "Indiana", "SMU", "Clemson"),
)
CONFERENCES = pl.col("home_conference", "away_conference")


@pytest.fixture(scope="module")
def export(data):
    """A season's file. Games of the lower divisions alone are left out, for speed."""

    @cache
    def export(year):
        name = "recent-college/college-games" if year > 2021 else "college/games"
        games = pl.read_csv(data / f"{name}-{year}.csv", infer_schema_length=None)
        members = football.read_schedule(games).members
        top = members.filter("top")["team"].implode()
        return games.filter(pl.any_horizontal(pl.col("home_team", "away_team").is_in(top)))

    return export


@pytest.fixture(scope="module")
def replay(export):
    @cache
    def replay(year, week=None):
        schedule = football.read_schedule(export(year)).through(year, week)
        return schedule, football.track(schedule).outlook()

    return replay


@pytest.fixture(scope="module")
def odds(replay):
    return lambda year, week=None, runs=300, **more: play_out(
        *replay(year, week), runs=runs, **more
    )


@pytest.fixture(scope="module")
def rankings(data):
    return pl.read_csv(data / "recent-college/committee-rankings-2018-2024.csv")


def column(odds, name):
    return dict(odds.to_frame()["team", name].rows())


def proved(odds, name):
    return dict(odds.proved["team", name].rows())


@pytest.mark.parametrize(
    ("year", "week", "places", "byes", "titles"),
    [(2021, 6, 4, 0, 10), (2024, 3, 12, 4, 9), (2024, 14, 12, 4, 9), (2024, 17, 12, 4, 9)],
)
def test_chances_add_up_and_no_proof_is_contradicted(odds, year, week, places, byes, titles):
    then = odds(year, week)
    table = then.to_frame()
    totals = {"playoffs": places, "bye": byes, "semifinal": 4, "final": 2, "title": 1}
    totals |= {"conference_title": titles, "title_game": 2 * titles}
    totals |= {f"seed_{seed + 1}": 1 for seed in range(places)}
    assert {name: table[name].sum() for name in totals} == pytest.approx(totals)
    assert (table["title"] <= table["playoffs"]).all() and len(set(then.field)) == places
    assert (then.win_distribution["wins"] % 1 == 0).all()
    assert column(then, "conference_title")["Notre Dame"] is None

    final = odds(year, runs=5)
    for name in then.chances:
        now, later = column(then, name), column(final, name)
        for team, claim in proved(then, name).items():
            assert claim is None or claim == now[team] == later[team], (name, team)


@pytest.mark.parametrize(
    ("year", "week", "missed"), [(2022, 13, set()), (2023, 13, {"UNLV"}), (2024, 14, set())]
)
def test_the_ladder_finds_the_real_title_games(odds, replay, year, week, missed):
    # The Mountain West settled its tie of 2023 by computer rankings, and we by our ratings.
    real = replay(year)[0].games().filter("title_game", home_division="FBS")
    ours = {team for team, chance in column(odds(year, week), "title_game").items() if chance}
    assert {*real["home_team"], *real["away_team"]} - ours <= missed


def ladder(teams, games, ratings):
    """The first of these teams, by the ladder as it is written."""

    def record(team, against):
        results = [won for opponent, won in games[team] if opponent in against]
        return Fraction(sum(results), len(results)) if results else Fraction(1, 2)

    def steps(team):
        met = {each: {opponent for opponent, _ in games[each]} for each in tied}
        met_all = {each: met[each] >= set(tied) - {each} for each in tied}
        swept = met_all[team] and record(team, tied) in (0, 1)
        yield record(team, tied) if swept or all(met_all.values()) else Fraction(1, 2)
        yield record(team, set.intersection(*met.values()))
        yield sum(record(opponent, games) for opponent, _ in games[team]) / len(games[team])
        yield ratings[team]

    best = max(record(team, games) for team in teams)
    tied = [team for team in teams if record(team, games) == best]
    for scores in zip(*map(steps, tied), strict=True):
        if len(set(scores)) > 1:
            kept = [team for team, score in zip(tied, scores, strict=True) if score == max(scores)]
            return ladder(kept, games, ratings)
    return tied[0]


def test_simulated_title_games_follow_the_written_ladder(replay):
    schedule, outlook = replay(2024, 3)
    season = SeasonGames.of(schedule)
    sampler = GameSampler(season, outlook)
    runs = ConditionalSampler(sampler, FixedResults(season, ())).draw(np.random.default_rng(0), 60)
    conferences = Conferences(season, np.ones(len(season.teams), bool), sampler.ratings)
    plays = conferences.play(runs.outcomes, runs.play).opponent >= 0
    within = season.slots_where(
        pl.col("conference_game") & (pl.col("home_conference") == pl.col("away_conference"))
    )
    for conference in conferences.each:
        if conference.name not in ("ACC", "Big 12", "SEC"):
            continue
        for run in range(60):
            pair = conference.teams[plays[conference.teams, run]]
            games = {}
            for team in conference.teams:
                won = (runs.outcomes[team, within[team], run] // 2).tolist()
                games[team] = list(
                    zip(season.slots.opponents[team, within[team]], won, strict=True)
                )
            first = ladder(games, games, sampler.ratings)
            assert {*pair} == {first, ladder(set(games) - {first}, games, sampler.ratings)}


@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (2023, "Oregon, Georgia, Texas, Penn State"),
        (2024, "Oregon, Georgia, Arizona State, Clemson, Texas, Penn State, Ohio State, Alabama, "
               "Indiana, Miami, Ole Miss, Army"),
        (2025, "Oregon, Georgia, Texas, Penn State, Ohio State, Alabama, Indiana, Miami, Ole Miss, "
               "Arizona State, Clemson, Army"),
        (2026, "Oregon, Georgia, Texas, Penn State, Ohio State, Alabama, Indiana, Miami, "
               "Notre Dame, Arizona State, Memphis, Clemson"),
    ],
)  # fmt: skip
def test_each_format_fills_its_field_by_its_own_rules(replay, year, expected):
    ranking = [
        "Oregon",
        "Georgia",
        "Texas",
        "Penn State",
        "Ohio State",
        "Alabama",
        "Indiana",
        "Miami",
        "Ole Miss",
        "LSU",
        "BYU",
        "Notre Dame",
        "Arizona State",
        "Memphis",
        "Clemson",
        "Army",
        "Boise State",
    ]
    champions = ["Oregon", "Georgia", "Arizona State", "Clemson", "Army", "Boise State"]
    season = SeasonGames.of(replay(2024)[0])
    scores = [[-ranking.index(team) if team in ranking else -99.0] for team in season.teams]
    format_ = FORMATS[max(first for first in FORMATS if first <= year)]
    is_champion = np.isin(season.teams, champions)[:, None]
    seeds = Selection(season, format_, season.members["top"].to_numpy()).field(
        np.array(scores), is_champion
    )
    assert ", ".join(season.teams[team] for team in seeds.flat) == expected


def test_selection_day_names_most_of_the_real_field(odds):
    # The model's weights saw this season. docs/accuracy.md has the figures with it left out.
    assert len({*odds(2024, 15).field} & {*FIELD_OF_2024}) >= 10


def test_a_listed_field_is_the_field(odds, export):
    final = odds(2024)
    assert final.field == FIELD_OF_2024 and final.contenders == {"Ohio State"}
    assert final.bracket.row(-1) == ("championship", None, "Notre Dame", "Ohio State", 7, 8, 23, 34)
    assert odds(2021).field == ("Alabama", "Michigan", "Georgia", "Cincinnati")

    # On selection day the bowls are listed too, but no game of a team with a bye.
    games = football.read_schedule(export(2024)).to_frame().drop("status")
    has_bye = pl.col("home_team", "away_team").is_in(FIELD_OF_2024[:4])
    later_round = pl.any_horizontal(has_bye) | (pl.col("week") > 19)
    games = games.remove(pl.col("playoff") & later_round)
    games = games.with_columns(pl.when(pl.col("week") < 16).then(pl.col("^.*_score$")))
    listed = football.simulate_season(games, runs=200, what_if=["Clemson beats Texas"])
    assert {team for team, share in column(listed, "playoffs").items() if share} == {*FIELD_OF_2024}
    claims = proved(listed, "playoffs")
    assert [claims[team] for team in ("Texas", "Alabama", "Oregon")] == [True, False, None]
    assert column(listed, "quarterfinal")["Clemson"] == 1 and listed.bracket.height == 4


def test_the_final_list_settles_the_seeds(odds, rankings):
    selected = odds(2024, 15, rankings=rankings)
    assert selected.field == FIELD_OF_2024
    assert proved(selected, "seed_3")["Boise State"] and not proved(selected, "playoffs")["Alabama"]
    top_four = odds(2024, 15, rankings=rankings.filter(pl.col("rank") <= 4))
    assert proved(top_four, "playoffs")["Alabama"] is None
    # The list of 2023 has two teams in fifth place.
    assert odds(2023, 14, rankings=rankings).field == ("Michigan", "Washington", "Texas", "Alabama")


def test_a_list_is_evidence_and_later_lists_are_not_seen(odds, rankings):
    known = rankings.filter(pl.col("week") <= 14, season=2024)
    ours = odds(2024, 13, rankings=known, runs=1000)
    assert ours.to_frame().equals(odds(2024, 13, rankings=rankings, runs=1000).to_frame())
    snub = (
        known.filter(pl.col("team") != "Indiana", week=14).select("team").with_row_index("rank", 1)
    )
    snubbed = odds(2024, 13, rankings=snub)
    assert column(snubbed, "playoffs")["Indiana"] < column(ours, "playoffs")["Indiana"] - 0.3
    assert "no list for 2024" in odds(2024, 3, rankings=rankings).notes[-1]
    with pytest.raises(InputError, match="two ranks"):
        odds(2024, 13, rankings=known.drop("week"))
    with pytest.raises(InputError, match="nearest names are Oregon"):
        odds(2024, 13, rankings=pl.DataFrame({"rank": [1], "team": ["Oregn"]}))


@pytest.mark.parametrize(
    ("week", "change", "message"),
    [
        (15, lambda each: each.drop("week", "final"), "before the title games or after"),
        (8, lambda each: each.drop("week", "final"), "no list before week 10"),
        (13, lambda each: each.remove(rank=7), "no team at rank 7"),
        (
            13,
            lambda each: each.with_columns(pl.col("team").replace("Ohio State", "Ohio")),
            "Ohio far",
        ),
        (17, lambda each: each.with_columns(final=True), "does not give the playoff games"),
    ],
)
def test_a_list_that_cannot_be_right_is_refused(odds, rankings, week, change, message):
    with pytest.raises(InputError, match=message):
        odds(2024, week, rankings=change(rankings.filter(season=2024, week=14)))


def test_byes_that_are_not_listed_follow_the_format(export):
    eve = football.simulate_season(export(2024), week=17, runs=500)
    byes = eve.to_frame().filter(pl.col("bye") > 0)
    assert byes["conference_title"].min() == 1 and column(eve, "bye")["Boise State"] > 0.5


def test_the_games_within_a_conference_give_its_race(export):
    within = export(2024).filter(pl.all_horizontal(CONFERENCES == "SEC"))
    race = football.simulate_season(within, through_week=12, runs=50).to_frame()
    assert race["conference_title"].sum() == pytest.approx(1) and not race["bowl_eligible"].count()
    with pytest.raises(InputError, match="not 12"):
        football.simulate_season(within.filter(pl.col("week") < 12))


def test_a_title_game_can_be_fixed_whether_or_not_it_is_listed(odds, export):
    result = ["Clemson beats SMU"]
    listed = football.simulate_season(export(2024), week=15, runs=300, what_if=result)
    for each in (listed, odds(2024, 14, what_if=result)):
        assert column(each, "conference_title")["Clemson"] == 1
        assert column(each, "wins")["Clemson"] == 9
    game = listed.swings.filter(home_team="Arizona State").row(0, named=True)
    assert game["home_if_won"] > 0.8 and game["home_if_lost"] < 0.2
    for tie in ("Auburn ties Alabama", "Auburn goes 2-1-1"):
        with pytest.raises(InputError, match="cannot be tied"):
            odds(2021, 6, what_if=[tie])


def test_without_its_title_game_a_conference_goes_to_its_best_record(export):
    games = export(2022).remove(home_team="Troy", away_team="Coastal Carolina")
    final = football.simulate_season(games, runs=5, conference="Sun Belt")
    assert column(final, "conference_title")["Troy"] == 1
    assert any("No title game is listed for Sun Belt" in note for note in final.notes)


def test_a_title_games_place_is_proved_by_records_and_never_by_the_ladder(odds):
    claims = proved(odds(2024, 14), "title_game")
    # Georgia and Tennessee were level, behind Texas.
    assert [claims[team] for team in ("Texas", "Georgia", "Alabama")] == [True, None, False]


def test_winning_out_covers_the_playoff_only_once_its_field_is_set(odds):
    with pytest.raises(InputError, match="no game left"):
        odds(2024, 14, what_if=["Georgia wins out"])
    assert column(odds(2024, 17, what_if=["Georgia wins out"]), "title")["Georgia"] == 1


@pytest.mark.parametrize("year", [2025, 2026, 2027])
def test_later_seasons_play_with_realigned_conferences(replay, year):
    moved = ["Boise State", "Colorado State", "Fresno State", "San Diego State", "Utah State"]
    moved += ["Nevada", "UNLV"]
    schedule, outlook = replay(2024, 3)
    frame = schedule.frame.with_columns(season=pl.lit(year, pl.Int64))
    for side in ("home", "away"):
        is_moved = pl.col(f"{side}_team").is_in(moved) & (year > 2025)
        name = f"{side}_conference"
        frame = frame.with_columns(
            pl.when(is_moved).then(pl.lit("Pac-12")).otherwise(name).alias(name)
        )
    later = play_out(replace(schedule, frame=frame), replace(outlook, season=year), runs=200)
    table = later.to_frame()
    assert table["playoffs"].sum() == pytest.approx(12)
    assert table.filter(conference_name="Pac-12")["conference_title"].sum() == pytest.approx(
        int(year > 2025)
    )
    assert column(later, "bye")["Notre Dame"] > 0
    assert any("uses that of 2026" in note for note in later.notes) == (year == 2027)


def test_wins_leave_out_the_postseason_and_records_do_not(odds):
    georgia = odds(2021).to_frame().filter(team="Georgia")
    assert georgia["won", "lost", "wins", "conference_best", "conference_title"].row(0) == (
        *(14, 1, 12, 1, 0),
    )
    assert column(odds(2021), "conference_best")["Michigan"] == 0.5


def test_bowl_eligibility_follows_the_rules_of_the_day(odds, replay):
    assert proved(odds(2022), "bowl_eligible")["James Madison"] is False  # 8-3, but moving up
    assert column(odds(2022, 13), "conference_title")["James Madison"] == 0
    # Bowls that were short of teams took James Madison in 2023, and Rice at 5-7 in 2022.
    assert proved(odds(2023, 13), "bowl_eligible")["James Madison"] is None
    assert proved(odds(2022, 13), "bowl_eligible")["Rice"] is None
    # In 2022 App State went 6-6 with two wins over the FCS.
    assert proved(odds(2022), "bowl_eligible")["App State"] is False
    # In 2024 it went 5-6, since a hurricane cancelled a game that the file does not list.
    assert proved(odds(2024, 14), "bowl_eligible")["App State"] is None
    assert odds(2024).proved["bowl_eligible"].null_count() == 0
    assert proved(odds(2024), "bowl_eligible")["App State"] is False
    for year in (2020, 2022):
        bowls = replay(year)[0].games().filter("playoff")
        eligible = proved(odds(year), "bowl_eligible")
        assert all(eligible[team] for team in (*bowls["home_team"], *bowls["away_team"]))


def test_a_team_short_of_a_game_is_named_and_not_ruled_out(export):
    games = export(2021).remove(home_team="Texas", away_team="Kansas")
    short = football.simulate_season(games, through_week=13, runs=5)
    assert any("Kansas, Texas" in note for note in short.notes)
    assert proved(short, "bowl_eligible")["Kansas"] is None
    assert proved(short, "conference_title")["Kansas"] is None
    assert proved(short, "bowl_eligible")["Arizona"] is False


@pytest.mark.parametrize("options", [{}, {"conference": "pac12"}])
def test_one_conferences_games_give_its_race_and_no_playoff(export, odds, options):
    own = export(2021).filter(pl.any_horizontal(CONFERENCES == "Pac-12"))
    alone = football.simulate_season(own, runs=5, **options)
    whole = odds(2021, conference="Pac-12")
    shared = ["team", "won", "bowl_eligible", "conference_title"]
    assert alone.to_frame()[shared].sort("team").equals(whole.to_frame()[shared].sort("team"))
    assert "playoffs" not in alone.chances and "whole FBS" in " ".join(alone.notes)


@pytest.mark.parametrize(("conference", "teams"), [("NESCAC", 10), ("Ivy", 8)])
def test_a_lower_conference_plays_its_own_number_of_games(data, conference, teams):
    games = pl.read_csv(data / "recent-college/college-games-2024.csv", infer_schema_length=None)
    own = games.filter(pl.any_horizontal(conference == CONFERENCES))
    own = football.read_schedule(own, league="college")
    for options in ({}, {"conference": conference}):
        table = football.simulate_season(own, through_week=6, runs=50, **options).to_frame()
        assert table.height == teams and table["conference_best"].sum() == pytest.approx(1)


@pytest.mark.parametrize("week", [3, 7, 11])
def test_a_file_that_stops_at_the_last_game_played_is_refused(export, week):
    stopped = export(2021).filter(pl.col("week") <= week, season_type="regular")
    with pytest.raises(InputError, match="not 12"):
        football.simulate_season(stopped)


def test_a_file_without_the_games_against_the_fcs_is_refused(replay):
    games = replay(2021)[0].to_frame().filter(home_division="FBS", away_division="FBS")
    with pytest.raises(InputError, match="11 games, not 12"):
        football.simulate_season(games)


def test_army_and_navy_meet_outside_their_conference(odds):
    assert column(odds(2024), "conference_best")["Army"] == 1  # 8-0, and then it lost to Navy
