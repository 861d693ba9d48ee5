"""The simulator against a plain Python loop over the same tables, and its commands and pages."""

import os
import random
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from harness import PLAYFIT, Race, best_times, duration, print_races, real_data, run_process

from playfit import football
from playfit.football.game import situations as st
from playfit.football.game.drive import LUCK
from playfit.football.game.drive_tables import (
    DRAWS,
    DURATION_DRAWS,
    ONSIDE,
    WHOLE_CLOCK,
    drive_tables,
)
from playfit.football.game.made_up_league import made_up_league
from playfit.football.game.score_table import tilt

GAMES = 1_000_000
LOOP_GAMES = 30_000


def loop_simulator():
    """One game at a time, with every table as Python lists. Today's regular-season rules."""
    tables = {name: table.tolist() for name, table in vars(drive_tables()).items()}
    touchdown, score, failure = tables["touchdown"], tables["score"], tables["failure"]
    durations, next_start = tables["duration"], tables["next_start"]
    kickoff, points_for = tables["kickoff"], tables["points"]
    stretch_of, class_of, zone_of = (
        x.tolist() for x in (st.STRETCH_OF, st.LEAD_CLASS_OF, st.ZONE_OF)
    )
    scoring, luck_of, widest = st.POINTS.tolist(), LUCK.tolist(), st.WIDEST_LEAD
    bits = random.getrandbits

    def play_period(period, clock, side, scores, tilts):
        yards, opening = kickoff[bits(8)], period == 2
        while clock:
            lead, zone = scores[side] - scores[1 - side], zone_of[yards]
            stretch = stretch_of[0 if opening else period][clock]
            place = max(-widest, min(widest, lead)) + widest
            kind = class_of[place]
            luck, length = luck_of[bits(12)] - tilts[side], bits(8)
            if luck <= touchdown[stretch][kind][zone]:
                outcome = 0
            elif luck <= score[stretch][kind][zone]:
                outcome = 1
            else:
                outcome = failure[stretch][kind][zone][bits(8)]
            share = durations[stretch][kind][zone][outcome][length * DURATION_DRAWS // DRAWS]
            clock -= (min(clock, st.LONGEST_DRIVE) * share + WHOLE_CLOCK - 1) // WHOLE_CLOCK
            points = 0
            if scoring[outcome]:
                points = points_for[outcome][period > 0 and clock <= st.QUARTER][place][bits(8)]
                if period == 2 and abs(points) > 6 and not (opening and points > 0):
                    six = 6 if points > 0 else -6
                    points = six if (lead + six) * six > 0 else points
                scores[side if points > 0 else 1 - side] += abs(points)
                if period == 1 and clock <= st.ONSIDE_CLOCK and 0 < points < -lead:
                    outcome = ONSIDE
            yards = next_start[outcome][zone][length]
            answerable = opening and points > 0 and yards >= 0
            if period == 2 and scores[0] != scores[1] and not answerable:
                return
            yards, side = (-1 - yards, side) if yards < 0 else (yards, 1 - side)
            opening = False

    def play(tilts):
        scores, receiver = [0, 0], bits(1)
        play_period(0, st.HALF, receiver, scores, tilts)
        play_period(1, st.HALF, 1 - receiver, scores, tilts)
        if scores[0] == scores[1]:
            play_period(2, 600, bits(1), scores, tilts)
        return scores

    return play


def random_ratings(teams):
    rng, spread = np.random.default_rng(teams), 0.3 if teams < 100 else 0.6
    offense, defense = ({f"Team {n}": rng.normal(0, spread) for n in range(teams)} for _ in "od")
    return football.Ratings(0.0, offense, defense)


def races():
    ratings = random_ratings(32)
    home, away = ratings.teams[:2]
    games, play = football.simulate(ratings, home, away, games=GAMES, seed=1), loop_simulator()
    matchup = games.matchup
    tilts = tilt([matchup.home_margin, -matchup.home_margin], matchup.total).tolist()
    looped = []
    ours, theirs = best_times(
        lambda: football.simulate(ratings, home, away, games=GAMES, seed=1).spread,
        lambda: looped.extend(play(tilts) for _ in range(LOOP_GAMES)),
        rounds=4,
    )
    home_points, away_points = np.array(looped).T
    agreement = (
        f"home wins {games.home_win_probability:.1%} and {np.mean(home_points > away_points):.1%}; "
        f"mean total {games.mean_total:.1f} and {np.mean(home_points + away_points):.1f}"
    )
    peer = f"a Python loop over the same tables (scaled from {LOOP_GAMES:,})"
    yield Race(f"simulate {GAMES:,} games", ours, peer, theirs * GAMES / LOOP_GAMES, agreement)


def working_memory(ratings, count):
    """The peak in MB, less the scores themselves."""
    tracemalloc.start()
    games = football.simulate(ratings, *ratings.teams[:2], games=count, seed=1)
    games.to_frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - games.home_points.nbytes - games.away_points.nbytes) / 2**20


def time_library(ratings):
    for count in (100_000, GAMES, 10 * GAMES):
        (seconds,) = best_times(
            lambda count=count: football.simulate(ratings, *ratings.teams[:2], games=count),
            rounds=2,
        )
        extra = working_memory(ratings, count)
        print(f"| simulate, {count:,} games | {duration(seconds)} | the scores + {extra:.1f} MB |")
    for count in (3_000, 30_000):
        margins, totals = np.random.default_rng(0).normal([[2], [45]], [[6], [4]], (2, count))
        (seconds,) = best_times(
            lambda given=(margins, totals): football.score_distributions(*given, margin_sd=3).spread
        )
        print(f"| score_distributions, spreads of {count:,} matchups | {duration(seconds)} | |")


def time_commands(ratings, folder):
    saved, page = Path(folder, "ratings.json"), Path(folder, "site.html")
    ratings.save(saved)
    game = ["game", *ratings.teams[:2], "--ratings", saved]
    for options in ([], ["--games", GAMES], ["--play"]):
        seconds, peak = min(run_process(*PLAYFIT, "football", *game, *options) for _ in range(3))
        task = " ".join(map(str, ["football game", *options]))
        print(f"| `{task}` | {duration(seconds)} | {peak:.0f} MB |")
    for teams in (32, 140, 1_000):
        random_ratings(teams).save(saved)
        site = ["site", "--ratings", saved, "--out", page]
        seconds, peak = min(run_process(*PLAYFIT, "football", *site) for _ in range(3))
        task = f"`football site`, {teams:,} teams, a page of {page.stat().st_size / 1e6:.1f} MB"
        print(f"| {task} | {duration(seconds)} | {peak:.0f} MB |")


def time_report(folder):
    page = Path(folder, "report.html")
    league = made_up_league(0, seasons=23)
    league.schedule.write_csv(schedule := Path(folder, "schedule.csv"))
    league.drives.write_csv(drives := Path(folder, "drives.csv"))
    sources = {"23 simulated seasons with drives": ["--schedule", schedule, "--drives", drives]}
    if os.environ.get("PLAYFIT_DATA"):
        data = real_data() / "football"
        real = ["--schedule", data / "games-1999-2021.csv", "--week", 10]
        files = [data / "drives-2009-2018.csv", *sorted(data.glob("plays-*-trimmed.parquet"))]
        sources["23 real seasons of scores"] = real
        sources["23 real seasons, 13 with drives"] = real + [f"--drives={file}" for file in files]
    for name, options in sources.items():
        seconds, peak = run_process(*PLAYFIT, "football", "report", *options, "--out", page)
        print(f"| `football report`, {name} | {duration(seconds)} | {peak:.0f} MB |")


def main():
    ratings = random_ratings(32)
    print_races(races())
    print("\n| task | time | memory |\n|---|---|---|")
    time_library(ratings)
    with tempfile.TemporaryDirectory() as folder:
        time_commands(ratings, folder)
        time_report(folder)


if __name__ == "__main__":
    main()
