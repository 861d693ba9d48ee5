"""Downloads from nflverse, by way of a server of our own on loopback."""

import io
import json
import time
from datetime import UTC, datetime

import polars as pl
import pytest

from playfit import InputError, football

SCHEDULE, PLAYS = "/schedules/games.parquet", "/pbp/play_by_play_{}.parquet"
MINUTE, HOUR, DAY = 60, 3600, 86400
FORECAST = ("football", "forecast", "--nflverse")


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def plays(season, epa=1.0):
    teams = {"posteam": ["KC", "HOU"], "defteam": ["HOU", "KC"]}
    return parquet(
        pl.DataFrame({"season": season, "week": 1, **teams, "down": 1, "epa": [epa, -1]})
    )


def games(played, season=2021):
    """A game of 2020, and three weeks of `season` of which the first are `played`."""
    rows = [(2020, 1, 34, 20)]
    rows += [(season, week, *((24, 17) if week <= played else (None, None))) for week in (1, 2, 3)]
    frame = pl.DataFrame(rows, ["season", "week", "home_score", "away_score"], orient="row")
    return parquet(frame.with_columns(home_team=pl.lit("KC"), away_team=pl.lit("HOU")))


@pytest.fixture(autouse=True)
def published(server):
    server.files |= {PLAYS.format(2020): plays(2020), SCHEDULE: games(played=0)}


def test_a_season_is_downloaded_once_and_kept_on_disk(server, tmp_path):
    steps = []
    for _ in range(2):
        drives = football.download_drives([2020], progress=lambda *step: steps.append(step))
    assert drives.frame["change"].to_list() == [1, -1]
    assert server.asked == [PLAYS.format(2020)] and steps[:2] == [(0, 1), (1, 1)]
    assert len(list((tmp_path / "cache").iterdir())) == 1


@pytest.mark.parametrize(
    ("seconds", "asked", "week", "said"),
    [
        (3 * MINUTE, [], 2, "schedule 3 minutes ago"),
        (10 * MINUTE, [SCHEDULE], 3, "for 2021 10 minutes ago"),
        (
            3 * DAY,
            [SCHEDULE, PLAYS.format(2021)],
            3,
            "2021 just now, play-by-play for 2020 3 days ago",
        ),
        (
            40 * DAY,
            [SCHEDULE, PLAYS.format(2020), PLAYS.format(2021)],
            3,
            "for 2021 just now",
        ),
    ],
)
def test_each_file_is_kept_as_long_as_it_holds(server, run, age, seconds, asked, week, said):
    server.files |= {SCHEDULE: games(played=1), PLAYS.format(2021): plays(2021)}
    run(*FORECAST, "2020-2021")
    server.files[SCHEDULE] = games(played=2)
    age(seconds)
    result = run(*FORECAST, "2020-2021", "--format", "json")
    assert server.asked == asked
    assert [game["week"] for game in json.loads(result.out)] == [week]
    assert said in result.err and "Could not" not in result.err


def test_a_copy_from_mid_season_is_replaced_once_the_season_is_over(server, age, monkeypatch):
    football.download_drives([2020])
    server.files[PLAYS.format(2020)] = plays(2020, epa=2.0)
    monkeypatch.setattr(time, "time", lambda: datetime(2021, 3, 5, tzinfo=UTC).timestamp())
    age(25 * DAY)
    assert football.download_drives([2020]).frame["change"][0] == 2


def test_a_duration_that_is_set_holds_for_every_file(server, monkeypatch, age):
    monkeypatch.setenv("PLAYFIT_CACHE_DURATION", str(HOUR))
    for seconds, asked in [(None, 2), (30 * MINUTE, 0), (2 * HOUR, 2)]:
        seconds and age(seconds)
        football.download_schedule(), football.download_drives([2020])
        assert len(server.asked) == asked


@pytest.mark.parametrize("fault", [503, "cut off", "web page", "hang up"])
def test_a_failed_download_keeps_and_uses_the_old_copy(server, age, fault):
    football.download_schedule()
    age(2 * DAY)
    server.fault = fault
    for _ in range(2):
        schedule = football.download_schedule()
        assert len(schedule) == 4
        assert "so used old copies" in schedule.notes[0] and "2 days ago" in schedule.notes[1]


def test_without_a_connection_only_one_season_is_tried(server, age):
    server.files[PLAYS.format(2021)] = plays(2021)
    football.download_drives([2020, 2021])
    age(40 * DAY)
    server.fault = "hang up"
    assert football.download_drives([2020, 2021]).seasons == (2020, 2021)
    assert len(server.asked) == 1


@pytest.mark.parametrize("fault", ["cut off", "web page"])
def test_a_bad_reply_is_refused_and_not_kept(server, fault):
    server.fault = fault
    with pytest.raises(InputError, match="Could not get nflverse's play-by-play for 2020"):
        football.download_drives([2020])
    server.fault = None
    assert len(football.download_drives([2020])) == 2


def test_a_damaged_copy_is_downloaded_again(server, tmp_path):
    football.download_schedule()
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(b"not Parquet")
    assert len(football.download_schedule()) == 4
    assert file.read_bytes() == server.files[SCHEDULE]


def test_a_season_that_has_not_begun_needs_no_plays(server, run):
    result = run(*FORECAST, "2020-2021")
    assert result.status == 0 and "HOU at KC" in result.out
    assert server.asked == [SCHEDULE, PLAYS.format(2020)]


@pytest.mark.parametrize("season", [2021, datetime.now(UTC).year + 1])
def test_opening_night_goes_on_without_plays_until_they_come(server, run, season):
    server.files[SCHEDULE] = games(played=1, season=season)
    result = run(*FORECAST, season)
    assert result.status == 0 and f"no play-by-play for {season} yet" in result.err
    server.files[PLAYS.format(season)] = plays(season)
    assert f"{season} just now" in run(*FORECAST, season).err


def test_a_fit_goes_on_without_a_season_that_has_no_plays_yet():
    year = datetime.now(UTC).year
    assert f"for {year} yet" in football.download_drives([2020, year]).notes[0]
    with pytest.raises(InputError, match=f"no play-by-play for {year} yet"):
        football.download_drives([year])


def test_a_finished_seasons_missing_file_is_one_message(run):
    result = run("football", "fit", "--nflverse", "2019-2020")
    assert result.status == 2 and "play-by-play for 2019" in result.err and "404" in result.err


def test_impossible_seasons_are_refused_before_any_download(server):
    with pytest.raises(InputError, match="play-by-play from 1999"):
        football.download_drives(range(1990, 2021))
    assert server.asked == []


def test_with_the_cache_off_nothing_is_written(server, monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYFIT_CACHE_DIR", "off")
    monkeypatch.chdir(tmp_path)
    football.download_schedule(), football.download_schedule()
    assert len(server.asked) == 2 and not list(tmp_path.iterdir())


def test_a_cache_folder_that_cannot_be_used_costs_only_a_note(tmp_path, run):
    (tmp_path / "cache").write_text("a file")
    result = run(*FORECAST, "2020-2021")
    assert result.status == 0 and "PLAYFIT_CACHE_DIR" in result.err


@pytest.mark.parametrize("value", ["0", "soon", "-3", "9" * 30])
def test_a_bad_setting_has_its_own_message(monkeypatch, value):
    monkeypatch.setenv("PLAYFIT_TIMEOUT", value)
    with pytest.raises(InputError, match="PLAYFIT_TIMEOUT must be"):
        football.download_schedule()


def test_an_env_file_in_the_working_folder_is_not_read(monkeypatch, tmp_path):
    (tmp_path / ".env").write_text("PLAYFIT_TIMEOUT=0", "utf-16")
    monkeypatch.chdir(tmp_path)
    assert len(football.download_schedule()) == 4


def test_real_files_give_the_same_forecast_either_way(server, run, data):
    games, plays = (
        data / "football" / name for name in ("games-1999-2021.csv", "plays-2021-trimmed.parquet")
    )
    server.files[SCHEDULE] = parquet(pl.read_csv(games, infer_schema_length=None))
    server.files[PLAYS.format(2021)] = plays.read_bytes()
    server.files[PLAYS.format(2025)] = plays.with_name(
        "plays-2025-weeks-1-2-full.parquet"
    ).read_bytes()
    command = ("football", "forecast", "--week", 9, "--format", "csv")
    downloaded = run(*command, "--nflverse", 2021)
    assert downloaded.status == 0
    assert downloaded.out == run(*command, "--schedule", games, "--drives", plays).out
    assert len(football.download_drives([2025])) == 664
