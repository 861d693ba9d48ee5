import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from playfit import InputError, __version__, football
from playfit.cli.main import app

PLAYFIT = [sys.executable, "-m", "playfit"]


@pytest.mark.parametrize("group", [[], ["football"], ["aim"]])
def test_help_imports_no_numerical_library(group):
    command = [sys.executable, "-v", "-m", "playfit", *group, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Commands:" in done.stdout
    assert "import 'click'" in done.stderr
    for library in ("numpy", "polars", "scipy", "matplotlib", "rich"):
        assert f"import '{library}'" not in done.stderr


def test_version(run):
    assert run("--version").out == f"playfit {__version__}\n"


def test_a_closed_pipe_ends_quietly(random_drives, tmp_path):
    random_drives().write_csv(tmp_path / "drives.csv")
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PLAYFIT, "football", "fit", tmp_path / "drives.csv", "--format", "csv"]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=buffered)
    os.close(writer)
    assert done.stderr == b""


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(football, "read_drives", interrupt)
    result = run("football", "fit", "drives.csv")
    assert (result.status, result.err.strip()) == (130, "")


def test_a_console_that_is_not_utf_8_still_gets_its_table(random_drives, tmp_path):
    frame = random_drives().with_columns(pl.col("offense", "defense").replace("T000", "Łódź"))
    frame.write_csv(tmp_path / "drives.csv")
    command = [*PLAYFIT, "football", "fit", tmp_path / "drives.csv"]
    old_console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    table = subprocess.run(command, capture_output=True, env=old_console, check=True)
    assert b"\\u0141\xf3d" in table.stdout
    csv = subprocess.run([*command, "--format", "csv"], capture_output=True, env=old_console)
    assert "Łódź" in csv.stdout.decode("utf-8")


def test_an_input_is_never_written_over(run, random_drives, tmp_path):
    path = tmp_path / "drives.csv"
    random_drives().write_csv(path)
    result = run("football", "fit", path, f"--save={path}")
    assert (result.status, pl.read_csv(path).equals(random_drives())) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("style", ["table", "csv"])
def test_a_full_disk_gets_one_line(random_drives, tmp_path, style):
    random_drives().write_csv(tmp_path / "drives.csv")
    command = [*PLAYFIT, "football", "fit", tmp_path / "drives.csv", "--format", style]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Free some space" in done.stderr


def test_running_out_of_memory_gets_one_line(run, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr(football, "read_drives", exhaust)
    result = run("football", "fit", "drives.csv")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "out of memory" in result.err


def test_an_option_given_twice_is_refused_unless_it_accumulates(run):
    result = run("football", "fit", "drives.csv", "--penalty", 1, "--penalty=2")
    assert (result.status, result.err) == (2, "Error: --penalty is given 2 times. Give it once.\n")


def test_a_message_names_a_flag_in_a_shell_and_a_keyword_in_python(run, random_drives, tmp_path):
    random_drives().rename({"week": "round of play"}).write_csv(path := tmp_path / "drives.csv")
    assert "--column week=HEADER" in run("football", "fit", path).err
    with pytest.raises(InputError, match=r"columns={'week': 'HEADER'}"):
        football.read_drives(path)


def test_a_pattern_that_the_shell_expanded_stands_for_all_its_files(run, nfl_games, tmp_path):
    paths = [tmp_path / f"games-{season}.csv" for season in (2019, 2020)]
    for season, path in enumerate(paths, start=2019):
        nfl_games(season, season=season).write_csv(path)
    expanded = run("football", "backtest", "--schedule", *paths, "--format", "csv")
    quoted = run("football", "backtest", "--schedule", tmp_path / "games-*.csv", "--format", "csv")
    assert expanded.out == quoted.out and "playfit,2020,256" in quoted.out
    before = paths[0].read_bytes()
    assert run("football", "backtest", "--schedule", tmp_path, "--out", paths[0]).status == 2
    assert paths[0].read_bytes() == before


def test_advising_loads_neither_requests_nor_matplotlib():
    code = (
        "import sys; from playfit.aim import Aimer; "
        "Aimer(None, ['x'], ['y']).advise({'x': 1}, {'y': [1, 2]}); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"requests", "matplotlib", "sklearn"} & set(done.stdout.split()) == set()


@pytest.mark.parametrize("half", ["football", "aim"])
def test_every_command_has_help_for_every_option(run, half):
    group = app.commands[half]
    for name in group.list_commands(None):
        assert run(half, name, "--help").status == 0
        options = [each for each in group.commands[name].params if each.opts[0].startswith("-")]
        assert options and all(each.help[-1] in ".]" for each in options)


def test_a_shell_can_complete_a_flag(run, monkeypatch):
    monkeypatch.setenv("_PLAYFIT_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "playfit football rank --thr")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert run().out.split() == ["plain,--through-week"]


def test_an_option_without_its_value_is_refused(run):
    result = run("football", "fit", "drives.csv", "--penalty")
    assert (result.status, "requires an argument" in result.err) == (2, True)
