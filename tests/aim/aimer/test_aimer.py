import numpy as np
import pytest

from playfit import InputError, PlayfitWarning
from playfit.aim import Aimer, fetch_makes

HOOP = {"hoop_y": 400, "hoop_x": 680}
RISING = HOOP | {"platform_y": 463, "platform_vy": -113}
FALLING = HOOP | {"platform_y": 337, "platform_vy": 113}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shots.db"


def test_a_shot_is_committed_with_the_chance_it_had_beforehand(game, path, sql):
    with game.aimer(game.old_log(path, 200)) as aimer:
        expected = aimer.make_probability(RISING)
        shot = aimer.record(RISING | {"note": "test", "score": np.int64(3)}, made=False)
        assert sql(path, f"SELECT note, score, made FROM playfit_shots WHERE id = {shot}") == [
            ("test", 3, 0)
        ]
        assert sql(path, "SELECT shot_id, make_probability FROM playfit_predictions") == [
            (shot, expected)
        ]
        assert aimer.make_probability(RISING) < expected
    assert sql(path, "SELECT * FROM playfit_format") == [(3,)]


def test_its_rows_work_with_fetch_makes_in_each_direction(game, path):
    with game.aimer(path) as aimer:
        aimer.record(RISING, made=True)
        aimer.record(FALLING, made=True)
        aimer.record(FALLING | {"platform_y": 1, "required_direction": "Up"}, made=True)
        aimer.record(RISING | {"platform_y": 2}, made=False)
        aimer.record(RISING | {"platform_y": 3}, made=None)
        for direction, heights in {"up": [463, 1], "down": [337]}.items():
            with pytest.warns(PlayfitWarning, match="1 with no outcome"):
                assert fetch_makes(path, direction=direction).y.tolist() == heights


@pytest.mark.parametrize("with_speed", [0.4, 0.01, 0.0])
def test_it_learns_from_another_bots_rows_even_without_speeds(game, path, with_speed):
    with game.aimer(game.old_log(path, 700, with_speed=with_speed)) as aimer:
        assert aimer.shots == 700
        assert game.accuracy(aimer) >= 0.85
        assert any("platform_vy is missing" in note for note in aimer.notes)
        assert game.play(aimer, 30).mean() >= 0.8


def test_one_direction_can_be_chosen(game, path, sql):
    game.old_log(path, 700, with_speed=0)
    with Aimer(path, game.inputs, ["platform_y"], direction="up") as aimer:
        shot = HOOP | aimer.advise(HOOP).controls
        assert shot["platform_y"] == pytest.approx(459, abs=15)
        aimer.record(shot, made=True)
    assert sql(path, "SELECT required_direction FROM playfit_shots") == [("up",)]


def test_opening_advising_and_observing_write_nothing(game, path):
    before = game.old_log(path, 50, with_speed=0).read_bytes()
    with game.aimer(path) as aimer:
        aimer.advise(HOOP, game.options)
        aimer.observe(RISING, made=True)
        assert aimer.shots == 51
    assert path.read_bytes() == before


def test_it_never_changes_a_row_that_it_did_not_write(game, path, sql):
    before = sql(game.old_log(path, 50), "SELECT * FROM shots")
    with game.aimer(path) as aimer:
        aimer.correct(aimer.record(RISING, made=True), made=False)
        with pytest.raises(InputError, match="no shot 1 that playfit wrote"):
            aimer.correct(1, made=True)
    assert sql(path, "SELECT * FROM shots") == before


@pytest.mark.parametrize("on_disk", [True, False])
def test_corrections_are_learned(game, path, on_disk):
    with game.aimer(path if on_disk else None) as aimer:
        shots = [aimer.record(RISING) for _ in range(3)]
        assert aimer.shots == 0
        for made, low, high in [(True, 0.5, 1), (False, 0, 0.1)]:
            for shot in shots:
                aimer.correct(shot, made)
            assert (aimer.shots, aimer.makes) == (3, 3 * made)
            assert low < aimer.make_probability(RISING) < high
        for shot in shots:
            aimer.correct(shot, None)
        assert aimer.shots == 0
        assert aimer.make_probability(RISING) == game.aimer().make_probability(RISING)


def test_a_correction_works_after_a_restart_and_clears_clean_make(game, path):
    with game.aimer(path) as aimer:
        wrong = aimer.record(RISING | {"clean_make": True}, made=True)
        aimer.record(RISING | {"platform_y": 470}, made=True)
    with game.aimer(path) as aimer:
        aimer.correct(wrong, made=False)
        assert (aimer.shots, aimer.makes) == (2, 1)
    assert fetch_makes(path).y.tolist() == [470]


def test_experiments_are_logged_but_not_learned(game, path, sql):
    with game.aimer(path) as aimer:
        aimer.record(RISING | {"experiment_label": "sweep"}, made=True)
        assert aimer.shots == 0
    with game.aimer(path) as aimer:
        assert aimer.shots == 0
    assert sql(path, "SELECT experiment_label FROM shots") == [("sweep",)]


def test_awkward_names_stay_names(path, sql):
    inputs, controls = ['hoop "y"', "x); DROP TABLE shots; --"], ["it's höhe", "order", "?"]
    shot = dict(zip(inputs + controls, range(5), strict=True))
    with Aimer(path, inputs, controls) as aimer:
        aimer.correct(aimer.record(shot | {"a [b] :c": "'; --"}), made=True)
    with Aimer(path, inputs, controls) as aimer:
        assert aimer.makes == 1
        assert list(aimer.advise(shot).controls.values()) == [2, 3, 4]
    names = [name for (name,) in sql(path, "SELECT name FROM pragma_table_info('shots')")]
    assert names[3:] == [*shot, "made", "a [b] :c"]


def test_a_misspelt_input_is_an_error_and_not_an_empty_log(game, path):
    with pytest.raises(InputError, match="no column for hoop_z"):
        Aimer(game.old_log(path, 5), ["hoop_z"], ["platform_y"])


def test_files_that_are_not_ours_to_write_are_refused_unchanged(game, path, sql):
    path.write_text("hoop_y,hoop_x,platform_y\n" * 20)
    with pytest.raises(InputError, match="is not a SQLite database"):
        game.aimer(path)
    assert path.read_text() == "hoop_y,hoop_x,platform_y\n" * 20
    path.unlink()
    game.aimer(path).close()
    sql(path, "UPDATE playfit_format SET version = 4")
    with pytest.raises(InputError, match=r"is in format 4.*Upgrade playfit"):
        game.aimer(path)
    with pytest.raises(InputError, match="its folder exists"):
        game.aimer(path.parent / "nowhere" / "shots.db")


@pytest.mark.parametrize(
    ("shot", "made", "message"),
    [
        (HOOP, True, "no value for platform_y, platform_vy"),
        (RISING | {"hoop_y": None}, True, "has None for hoop_y"),
        (RISING | {"trace": [1, 2]}, True, "A log holds numbers and text"),
        (RISING, "no", "made must be True, False, or None"),
    ],
)
def test_a_bad_shot_is_neither_logged_nor_learned(game, path, sql, shot, made, message):
    with game.aimer(path) as aimer:
        with pytest.raises(InputError, match=message):
            aimer.record(shot, made)
        assert aimer.shots == 0
    assert sql(path, "SELECT * FROM shots") == []


def test_after_any_corrections_and_refreshes_its_chances_are_those_of_reopening(game, path, sql):
    game.old_log(path, 40)
    shots = list(game.random_shots(50))
    with game.aimer(path) as aimer:
        ids = []
        for at, (shot, made) in enumerate(shots[:30]):
            aimer.advise(shot, game.options)
            ids.append(aimer.record(shot, None if at % 7 == 0 else made, miss=game.miss(shot)))
        for at in (28, 3, 0):
            aimer.correct(ids[at], not shots[at][1], miss="long")
        sql(path, "UPDATE shots SET made = 1 - made WHERE id = 5")
        aimer.refresh()
        aimer.record(*shots[30])
        live = [aimer.make_probability(shot) for shot, _ in shots]
    with game.aimer(path) as aimer:
        assert [aimer.make_probability(shot) for shot, _ in shots] == pytest.approx(live, abs=1e-9)
