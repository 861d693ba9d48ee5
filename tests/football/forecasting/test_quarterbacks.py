import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playfit import InputError, football
from playfit.football.forecasting.quarterbacks import Register

NAMES = ("home_qb_name", "away_qb_name")


@pytest.fixture
def register():
    register = Register(10)
    register.open_season(2020)
    return register


def test_a_player_survives_misspellings_and_wrong_ids(register):
    meet = register.identify
    cutler, allen = meet("Jay Cutler", "1", 0), meet("Kyle Allen", "2", 1)
    newton, vick = meet("Cam Newton", "3", 1), meet("Michael Vick", "4", 2)
    assert meet("Jay Cutler", "9", 0) is meet("Jay Cuttler", "1", 0) is meet(None, "1", 0) is cutler
    assert meet("Cam Newton", "2", 1) is newton
    assert meet("Mike Vick", "4", 3) is vick
    assert meet("Taysom Cam Newton", "3", 1).name == "Cam Newton"
    assert meet("KYLE ALLEN Jr.", None, 5) is allen
    assert meet("Kyle Allen", "7", 8) is not allen


@pytest.mark.parametrize(
    "written",
    [
        "Mahomes",
        "P.Mahomes",
        "P. Mahomes",
        "Pat Mahomes",
        "Mahomes II, Patrick",
        "Patrick Mahomes (Q)",
    ],
)
def test_a_shortened_name_is_the_teams_own_player(register, written):
    player = register.identify("Patrick Mahomes", None, 0)
    assert register.identify(written, None, 0) is player
    assert player.name == "Patrick Mahomes"


def test_a_surname_moves_teams_only_once_its_owner_is_free(register):
    daniel, brady = register.identify("Daniel Jones", None, 0), register.identify("Brady", None, 1)
    assert register.identify("Brady", None, 5) is not brady
    register.identify("Wentz", None, 6)
    register.open_season(2021)
    week = {0: "Jones", 1: "Jones", 2: "Carson Wentz"}
    assert register.identify("Jones", None, 1, week) is not daniel
    assert register.identify("Jones", None, 0, week) is daniel
    assert register.identify("Carson Wentz", None, 2, week) is register.look_up("Wentz", 9)


def test_typed_names_are_found_by_surname_or_near_spelling(register):
    josh, kyle = register.identify("Josh Allen", None, 0), register.identify("Kyle Allen", None, 1)
    assert register.look_up("allen", 1) is register.look_up("K. Allen", 0) is kyle
    assert register.look_up("Josh Alen", 2) is josh
    with pytest.raises(InputError, match="could be Josh Allen, Kyle Allen"):
        register.look_up("Allen", 2)


@pytest.mark.parametrize("other", ["Jalon Daniels", "Jaylen Daniels", "Kayden Daniels"])
def test_a_different_first_name_is_a_different_person(register, other):
    jayden = register.identify("Jayden Daniels", "1", 0)
    assert register.identify("J.Daniels", "1", 0) is jayden
    assert register.look_up(other, 0) is None
    assert register.identify(other, None, 0) is not jayden


def test_real_surnames_and_blanks_give_the_forecast_of_the_full_names(data, nfl_schedule):
    games = pl.read_csv(data / "faults" / "quarterback-surnames.csv")
    short = football.forecast(games).frame
    known = nfl_schedule.games(2021).select("season", "week", "home_team", *NAMES)
    full = football.forecast(games.update(known, ["season", "week", "home_team"])).frame
    assert_frame_equal(short.drop("away_quarterback"), full.drop("away_quarterback"))
    assert short.filter(away_team="KC")["total"][0] > 50

    def written(word):
        unplayed = pl.col("home_score").is_null()
        names = pl.when(unplayed).then(pl.lit(word, pl.String)).otherwise(pl.col(NAMES))
        return football.forecast(games.with_columns(names.name.keep())).frame

    assert_frame_equal(written("TBD"), written(None))


def test_one_typed_word_is_corrected_only_to_a_player_of_that_team(register):
    willis = register.identify("Malik Willis", None, 0)
    assert register.look_up("Williams", 1) is None
    assert register.look_up("Wilis", 0) is register.look_up("Malik", 0) is willis


def test_a_word_for_no_one_names_no_one_unless_an_id_is_beside_it(register):
    wentz = register.identify("Carson Wentz", "1", 0)
    assert register.identify("TBD", None, 0) is register.identify("?", "n/a", 0) is None
    assert register.identify("TBD", "1", 0) is wentz


def test_an_edited_name_is_found_though_the_old_starters_id_is_left_beside_it(register):
    wentz = register.identify("Carson Wentz", "1", 0)
    register.identify("Patrick Mahomes", "2", 1)
    assert register.identify("Carson Wentz", "2", 1) is wentz


def test_a_misspelt_name_with_no_id_is_the_teams_own_player_with_a_note():
    register = Register(2)
    mahomes = register.identify("Patrick Mahomes", None, 0)
    assert register.identify("Patrick Mahommes", None, 0) is mahomes
    assert "'Patrick Mahommes' in 0 to be Patrick Mahomes" in register.notes[0]
    assert register.identify("Patrick Mahones", None, 1) is not mahomes
    assert register.identify("Patrick Maholmes", "new id", 0) is not mahomes
