"""Downloads, from a server of our own on loopback."""

import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from playfit import InputError, football

SCHEDULE, PLAYS = "/schedules/games.parquet", "/pbp/play_by_play_{}.parquet"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.server.cut_off else body)

    def log_message(self, *_):
        pass


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    from nflreadpy.config import CacheMode, get_config
    from nflreadpy.downloader import get_downloader

    plays = {"season": 2020, "week": 1, "posteam": ["KC", "HOU"], "defteam": ["HOU", "KC"]}
    games = {"season": [2020, 2021], "week": 1, "home_team": "KC", "away_team": "HOU"}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.cut_off = [], False
        server.files = {
            PLAYS.format(2020): parquet(pl.DataFrame(plays | {"down": 1, "epa": [1.0, -1.0]})),
            SCHEDULE: parquet(
                pl.DataFrame(games | {"home_score": [34, None], "away_score": [20, None]})
            ),
        }
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(get_downloader().BASE_URLS, "nflverse-data", address)
        monkeypatch.setattr(get_downloader().session, "trust_env", False)  # no proxy
        monkeypatch.setattr(get_config(), "cache_dir", tmp_path / "cache")
        monkeypatch.setattr(get_config(), "cache_mode", CacheMode.MEMORY)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_season_is_downloaded_once_and_kept_on_disk(server, tmp_path):
    steps = []
    for _ in range(2):
        drives = football.download_drives([2020], progress=lambda *step: steps.append(step))
    assert drives.frame["change"].to_list() == [1, -1]
    assert server.asked == [PLAYS.format(2020)] and steps[:2] == [(0, 1), (1, 1)]
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_a_season_that_has_not_begun_needs_no_plays(server, run):
    result = run("football", "forecast", "--nflverse", "2020-2021")
    assert result.status == 0 and "HOU at KC" in result.out
    assert server.asked == [SCHEDULE, PLAYS.format(2020)]


def test_a_missing_file_is_one_message(run):
    result = run("football", "fit", "--nflverse", "2019")
    assert result.status == 2 and "play-by-play for 2019" in result.err and "404" in result.err


def test_a_cut_off_reply_is_refused_and_not_kept(server):
    server.cut_off = True
    with pytest.raises(InputError, match="Could not get nflverse's play-by-play for 2020"):
        football.download_drives([2020])
    server.cut_off = False
    assert len(football.download_drives([2020])) == 2


def test_impossible_seasons_are_refused_before_any_download(server):
    with pytest.raises(InputError, match="play-by-play for 1999-"):
        football.download_drives(range(1990, 2021))
    assert server.asked == []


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
