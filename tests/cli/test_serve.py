"""`aim serve`, as a process that these tests start, on a free port of the loopback address."""

import http.client
import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from playfit.aim import Aimer, read_shots, server

NAMES = ["--inputs", "distance", "--controls", "rpm", "--range", "rpm=2000:5000"]
SHOT = {"distance": 4, "rpm": 3000}
BOT = Path(__file__).parents[2] / "examples/bot.js"


@contextmanager
def serving(log, *options):
    command = [sys.executable, "-m", "playfit", "aim", "serve", log, *NAMES, *options]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def new_aimer():
    return Aimer(None, ["distance"], ["rpm"], ranges={"rpm": (2000, 5000)})


def replies_to(*lines):
    sent = []
    server.serve_lines(new_aimer(), io.BytesIO(b"\n".join(lines)), sent.append)
    return list(map(json.loads, sent))


def test_it_advises_as_an_aimer_does_and_loses_nothing_when_killed(tmp_path):
    twin = new_aimer()
    with serving(tmp_path / "bot.db") as process:

        def ask(**request):
            process.stdin.write(json.dumps(request).encode() + b"\r\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        for number in range(1, 21):
            situation = {"distance": 2 + number % 5}
            reply, advice = ask(advise=situation), twin.advise(situation)
            assert (reply["controls"], reply["fire"]) == (advice.controls, advice.fire)
            miss = advice.controls["rpm"] - 2000 - 300 * situation["distance"]
            result = {"made": abs(miss) < 80, "miss": miss}
            assert ask(record=situation | advice.controls, **result) == {"id": number}
            twin.record(situation | advice.controls, **result)
        assert ask(correct=20, made=False, miss="long") == {"id": 20}
        assert ask(refresh=True)["shots"] == 20
    log = read_shots(tmp_path / "bot.db")
    assert (len(log), log.made[-1], log.miss[-1, 0]) == (20, False, float("inf"))


def test_names_periods_a_guess_and_scores_reach_the_aimer(run, tmp_path, monkeypatch):
    guess = tmp_path / "guess.csv"
    guess.write_text("bearing,club,yaw\n0,iron,10\n120,iron,130\n240,iron,250\n")
    shot = {"bearing": 30, "club": "driver", "yaw": 40}
    requests = [{"advise": {"bearing": 355}}, {"record": shot, "made": False, "score": 7}]
    lines = io.BytesIO("\n".join(map(json.dumps, requests)).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(lines))
    options = ["--inputs", "bearing", "--controls", "club,yaw", "--guess", guess]
    options += ["--range", "club=driver,iron", "--range", "yaw=0:360"]
    options += ["--period", "bearing=360", "--period", "yaw=360"]
    result = run("aim", "serve", tmp_path / "bot.db", *options)
    advice, recorded = map(json.loads, result.out.splitlines())
    assert advice["controls"]["yaw"] == pytest.approx(5, abs=3)
    assert recorded == {"id": 1} and read_shots(tmp_path / "bot.db").score.tolist() == [7]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (b"advise 4", "not JSON"),
        (b"\xff\xfe{", "not JSON"),
        pytest.param(b"[" * 100_000, "not JSON", id="deeply nested"),
        pytest.param(b"1" * 500_000, "longer than the limit", id="oversized"),
        ([], "one of the keys"),
        ({"advise": {}, "record": {}}, "one of the keys"),
        ({"advise": {"range": 4}}, "lacks distance"),
        ({"advise": {"distance": 4}, "explore": "false"}, "true or false"),
        ({"record": SHOT, "mad": True}, "does not take mad"),
        ({"record": SHOT, "made": "maybe"}, "made must be"),
        ({"record": SHOT | {"made": False}, "made": True}, "two values for made"),
        ({"correct": 7, "made": True}, "no shot 7"),
        ({"correct": 1}, "an id and made"),
        ({"correct": True, "made": True}, "an id and made"),
    ],
)
def test_a_bad_request_gets_one_error_and_the_next_is_answered(request_, message, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 200_000)
    line = request_ if isinstance(request_, bytes) else json.dumps(request_).encode()
    good = json.dumps({"record": SHOT, "made": 1}).encode("utf-8-sig")
    refusal, answer = replies_to(line, b" ", good)
    assert message in refusal["error"] and answer == {"id": 1}


def test_http_answers_bots_and_only_the_pages_that_were_named(tmp_path):
    options = ["--http", "0", "--allow-origin", "https://Game.example:443/play"]
    with serving(tmp_path / "bot.db", *options) as process:
        port = int(re.search(rb"http://127.0.0.1:(\d+)", process.stderr.readline())[1])
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:

            def send(body, method="POST", **headers):
                connection.request(method, "/", body, headers)
                response = connection.getresponse()
                allowed = response.getheader("Access-Control-Allow-Origin")
                return response.status, json.loads(response.read()), allowed

            record = json.dumps({"record": SHOT, "made": True}).encode()
            game = "https://game.example"
            assert send(record) == (200, {"id": 1}, None)
            assert send(iter([record[:9], record[9:]])) == (200, {"id": 2}, None)  # as .NET does
            assert send(None, "OPTIONS", Origin=game) == (200, {}, game)
            assert send(record, Origin=game) == (200, {"id": 3}, game)
            for origin in ("null", "http://game.example", f"{game}.org", "http://localhost"):
                for method in ("OPTIONS", "POST"):
                    assert send(record, method, Origin=origin)[::2] == (403, None)
            assert send(record, "GET")[0] == 405
            assert "limit" in send(b" " * server.MAX_REQUEST_BYTES + record)[1]["error"]
            assert send(record)[1] == {"id": 4}
    assert len(read_shots(tmp_path / "bot.db")) == 4


def test_it_listens_on_the_loopback_address_alone_and_says_if_the_port_is_taken(run, tmp_path):
    with server.listen(0) as taken:
        host, port = taken.getsockname()
        result = run("aim", "serve", tmp_path / "bot.db", *NAMES, "--http", port)
    assert (host, result.status) == ("127.0.0.1", 2) and f"port {port}" in result.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--range", "rpm=2000-5000"], "rpm=LOW:HIGH"),
        (["--range", "rpm=2000,5000"], "rpm=LOW:HIGH"),
        (["--range", "rpm=low:high"], "needs a number"),
        (["--allow-origin", "https://game.example"], "Give --http"),
        (["--http", 0, "--allow-origin", "*"], "Name one site"),
        (["--http", 0, "--allow-origin", "null"], "Name one site"),
    ],
)
def test_a_mistyped_option_says_what_to_type(run, tmp_path, options, message):
    result = run("aim", "serve", tmp_path / "bot.db", *NAMES[:4], *options)
    assert result.status == 2 and message in result.err


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js on the path")
def test_the_javascript_bot_learns_from_an_empty_log(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    played = subprocess.run(
        ["node", BOT, tmp_path / "bot.db"],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    makes = list(map(int, re.findall(r"(\d+) made", played.stdout)))
    assert sum(makes) == read_shots(tmp_path / "bot.db").made.sum() >= 85
