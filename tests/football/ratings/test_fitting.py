import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.ratings.fitting import shrunk_nets
from playfit.football.ratings.moments import SEASON_LENGTH, NumberedDrives

SOLVERS = ["exact", "ternary"]


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_team_absent_from_the_weeks_is_rated_zero_and_named(random_drives, solver):
    frame = random_drives()
    late = pl.DataFrame([("New", "T000", 9, 0.0, 7.0)], frame.columns, orient="row")
    drives = football.read_drives(pl.concat([frame, late])).weeks(1, 6)
    ratings = football.fit(drives, solver=solver)
    assert ratings.offense["New"] == ratings.defense["New"] == 0
    assert "rated 0: New" in ratings.notes[-1]


@pytest.mark.parametrize(("seed", "weeks"), [(0, 1), (1, 2), (2, 3), (3, 6)])
def test_num_nonzero_is_the_best_fit_that_a_fine_grid_finds(random_drives, seed, weeks):
    drives = football.read_drives(random_drives(seed, teams=6, weeks=weeks))
    grid = [football.fit(drives, penalty) for penalty in np.linspace(0, 1, 120) ** 2]
    for wanted in range(14):
        ratings = football.fit(drives, num_nonzero=wanted)
        reached = ratings.count_nonzero()
        assert reached <= wanted
        assert bool(ratings.notes) == (reached < wanted)
        for other in grid:
            assert not reached < other.count_nonzero() <= wanted
            if other.count_nonzero() == reached:
                assert ratings.loss(drives) <= other.loss(drives) + 1e-7
        assert football.fit(drives, ratings.penalty).count_nonzero() == reached


def test_ternary_finds_a_count_by_binary_search(random_drives):
    drives = football.read_drives(random_drives())
    assert football.fit(drives, num_nonzero=7, solver="ternary").count_nonzero() == 7
    everything = football.fit(drives, num_nonzero=17, solver="ternary", threshold=0.5)
    assert f"this model has {everything.count_nonzero(0.5)}" in everything.notes[0]


def test_several_seasons_fit_the_latest_and_say_so(random_drives):
    ratings = football.fit(football.read_drives([random_drives(1), random_drives(2)]))
    assert ratings.offense == football.fit(football.read_drives(random_drives(2))).offense
    assert "latest season" in ratings.notes[-1]


def test_many_windows_at_once_are_rated_as_one_at_a_time(random_drives):
    drives = football.read_drives(random_drives())
    times = drives.seasons[0] * SEASON_LENGTH + np.array([5, 9])
    all_nets = shrunk_nets(NumberedDrives.of(drives), times, 4, 0.02)
    for week, nets in zip((5, 9), all_nets, strict=True):
        table = (
            football.fit(drives.weeks(week - 4, week - 1), 0.02).shrunk().to_frame().sort("team")
        )
        assert np.diff(nets) == pytest.approx(np.diff(table["net"]), abs=1e-10)


def test_one_colleges_drives_give_shrunk_college_ratings(data):
    drives = football.read_drives(data / "layouts/cfbd-drives-2022-florida.csv")
    ratings = football.fit(drives)
    assert (ratings.league, ratings.conferences["Utah"]) == ("college", "Pac-12")
    assert set(ratings.teams) - set(ratings.top_division) == {"Eastern Washington"}
    assert ratings.drives_per_game == pytest.approx(len(drives) / 26)
    assert max(ratings.trust.offense, ratings.trust.defense) < 0.7
    assert "13 games" in ratings.description
    with pytest.raises(InputError, match="not their weeks"):
        football.train(drives)


def test_predictions_reproduce_noise_free_drives(random_drives):
    frame = random_drives(noise=0)
    ratings = football.fit(football.read_drives(frame))
    for offense, defense, _, start, end in frame.rows()[::50]:
        assert ratings.predict(offense.lower(), defense) == pytest.approx(end - start)


def test_loss_warns_of_teams_that_have_no_rating(random_drives):
    ratings = football.fit(football.read_drives(random_drives(teams=4)))
    with pytest.warns(UserWarning, match="T004, T005"):
        ratings.loss(football.read_drives(random_drives(teams=6)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": -0.1}, "0 or more"),
        ({"penalty": float("nan")}, "0 or more"),
        ({"num_nonzero": 18}, "0 to 17"),
        ({"num_nonzero": -1}, "0 to 17"),
        ({"num_nonzero": 3, "penalty": 0.1}, "not both"),
        ({"solver": "quick"}, "'exact' or 'ternary'"),
        ({"tolerance": 0}, "above 0"),
    ],
)
def test_bad_options_are_named(random_drives, options, message):
    with pytest.raises(InputError, match=message):
        football.fit(football.read_drives(random_drives()), **options)
