"""Fit the simulator's drive tables to real drives.

python tools/game/fit_drives.py FOLDER_OF_REAL_DATA

Afterwards run fit_college_style.py, and then fit_scores.py in each way that it lists. Outcomes are
a multinomial logit that allows for the betting line and for the trend over the years.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from real_drives import POINTS, real_drives, real_plays
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from playfit.football.game import drive_model as st
from playfit.football.game.drive_model import (
    DRAWS,
    DURATION_DRAWS,
    ONSIDE,
    PATH,
    WHOLE_CLOCK,
    Outcome,
    Period,
)

c = pl.col
HALF_LIFE = 4  # seasons: teams go for it more often than they did
RECENT = 2019  # field position is taken from this season on
SCORES = [Outcome.TOUCHDOWN, Outcome.FIELD_GOAL]
RETURNS = [Outcome.KICK_RETURN_TOUCHDOWN, Outcome.TURNOVER_RETURN_TOUCHDOWN]
KICKS = [Outcome.FIELD_GOAL, Outcome.MISSED_FIELD_GOAL]
LEAD_EDGES = np.array(st.LEAD_EDGES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    drives = real_drives(folder)
    chances = outcome_chances(drives)
    scoring = np.clip(chances[..., :2].cumsum(axis=-1), 1e-9, 1 - 1e-9)
    failing = chances + 1e-12
    failing[..., SCORES] = 0
    np.savez_compressed(
        PATH,
        touchdown=logit(scoring[..., 0]).astype(np.float32),
        score=logit(scoring[..., 1]).astype(np.float32),
        failure=draws_from_chances(failing).astype(np.uint8),
        duration=durations(drives),
        **field_position(drives),
        points=points(conversions(real_plays(folder))),
    )
    print(f"Fitted {len(drives):,} drives of {drives['game_id'].n_unique():,} games into {PATH}")


def every_situation():
    """A typical drive for each situation, in the tables' order."""
    stretch, lead, zone = np.indices(st.SHAPE).reshape(3, -1)
    period, last = np.array(st.STRETCHES).T
    first = np.where(np.roll(last, 1) == st.HALF, 0, np.roll(last, 1))
    yards = np.array([0, 5, 16, 26, 36, 46, 56, 66, 74, 79, 86, 95])
    clock = (first + last + 1) // 2
    columns = {"period": period[stretch], "clock": clock[stretch], "yards": yards[zone]}
    return pl.DataFrame(columns | {"lead": LEAD_EDGES[lead]})


def outcome_chances(drives):
    """A multinomial logit, with broad effects that fine ones fall back on where data is thin."""
    # An opening drive that can be answered is not sudden death, and the simulator agrees.
    opening = (c("period") == Period.OVERTIME) & (c("period") != c("period").shift())
    drives = drives.filter(~(opening & (c("season") >= 2012))).filter(c("yards") > 0)
    encoder = OneHotEncoder(handle_unknown="ignore").fit(_groups(drives))

    def design(frame, strength, age):
        groups = encoder.transform(_groups(frame))
        distance = (frame["yards"].to_numpy()[:, None] - 72) / 40
        by_distance = groups[:, : sum(map(len, encoder.categories_[:3]))].multiply(distance)
        need = _needs(frame)
        return sparse.hstack(
            [
                groups,
                by_distance,
                3 * distance,
                strength[:, None],
                age[:, None],
                4 * need,
                need * age[:, None],
            ]
        ).tocsr()

    # Leading teams are mostly the better ones. Without strength, that would pass for momentum.
    strength = (drives["strength"] - drives["strength"].mean()).fill_null(0).to_numpy() / 4
    # The trend over seasons is a term of its own, so that the tables are the last season's.
    age = (drives["season"].max() - drives["season"]).to_numpy() / HALF_LIFE
    weight = 0.5**age
    model = LogisticRegression(C=0.1, max_iter=2000, tol=1e-5)
    model.fit(
        design(drives, strength, age), drives["outcome"], sample_weight=weight / weight.mean()
    )

    cells = every_situation()
    chances = model.predict_proba(design(cells, *np.zeros((2, len(cells)))))

    period, clock, yards, lead = (cells[name].to_numpy() for name in cells.columns)
    last_chance = (period == Period.OVERTIME) | ((period == Period.SECOND_HALF) & (clock < 90))
    chances[last_chance & (lead < 0), Outcome.PUNT] = 0
    chances[last_chance & (lead < 0), Outcome.KICK_RETURN_TOUCHDOWN] = 0
    chances[np.ix_(last_chance & (lead < -3) & (lead > -9), KICKS)] = 0
    chances[clock > st.LONGEST_DRIVE, Outcome.OUT_OF_TIME] = 0
    chances[yards < 30, Outcome.PUNT] = 0
    chances[yards < 70, Outcome.SAFETY] = 0
    chances[yards == 0] = np.eye(len(Outcome))[Outcome.TOUCHDOWN]
    return (chances / chances.sum(axis=1, keepdims=True)).reshape(*st.SHAPE, -1)


def _needs(frame):
    """In the fourth quarter, which scores the offense needs, or leads by: a column for each."""
    period, clock, lead = frame.select("period", "clock", "lead").to_numpy().T
    needs = np.searchsorted([-17, -12, -9, -4, -1, 0, 3, 8, 16], lead)
    fourth_quarter = (period == Period.SECOND_HALF) & (clock <= st.QUARTER)
    return np.eye(10)[needs] * fourth_quarter[:, None]


def _groups(frame):
    """Each drive's groups. The first three also get a slope on the distance to go."""
    period, clock, yards, lead = (frame[n].to_numpy() for n in ("period", "clock", "yards", "lead"))
    # Real overtime is scarce, so it leans on the end of regulation, which is played alike.
    unhurried_overtime = (period == Period.OVERTIME) & (clock > 300)
    clock = np.where(period == Period.OVERTIME, np.minimum(clock, 240), clock)
    period = np.minimum(period, Period.SECOND_HALF)
    stretch = st.STRETCH_OF[period, clock]
    fine = np.searchsorted(LEAD_EDGES[:-1], lead)
    need = np.searchsorted([-17, -9, -4, -1, 0, 8], lead)
    sign = np.sign(lead) + 1
    phase = 10 * period + np.searchsorted([35, 120, 300, 900], clock)
    late = 10 * period + (clock <= 240)
    zone = st.ZONE_OF[yards]
    pairs = [(phase, sign), (stretch, 0), (late, need), (zone, 0), (phase, 0), (late, sign)]
    pairs += [(late, fine), (phase, need), (phase, fine), (stretch, sign), (stretch, need)]
    pairs += [(late, zone), (unhurried_overtime, 0)]
    return np.column_stack([100 * first + second for first, second in pairs])


def durations(drives):
    """Quantiles of the time taken by the most similar real drives with the same outcome."""
    drives = drives.filter(c("period") < Period.OVERTIME, c("yards") > 0).with_columns(
        share=(c("seconds") / c("clock").clip(upper_bound=st.LONGEST_DRIVE)).clip(0, 1)
    )
    cells = every_situation().with_columns(
        c("period").clip(upper_bound=Period.SECOND_HALF), season=drives["season"].max()
    )
    shares = np.ones((len(cells), len(Outcome), DURATION_DRAWS))
    for outcome in set(Outcome) - {Outcome.OUT_OF_TIME}:
        alike = drives.filter(c("outcome") == outcome)
        neighbours = int(np.clip(0.35 * len(alike) ** 0.5, 24, 64))
        nearest = KDTree(_pace(alike)).query(_pace(cells), neighbours)[1]
        shares[:, outcome] = _quantiles(alike["share"].to_numpy()[nearest], DURATION_DRAWS).T
    returned = (cells["yards"] == 0).to_numpy()
    longest = np.minimum(cells["clock"].to_numpy(), st.LONGEST_DRIVE)
    shares[returned] = 13 / longest[returned, None, None]
    parts = np.clip(np.round(shares * WHOLE_CLOCK), 1, WHOLE_CLOCK)
    return parts.astype(np.uint8).reshape(*st.SHAPE, len(Outcome), DURATION_DRAWS)


def _pace(frame):
    """Coordinates in which drives that are close together use the clock alike."""
    period, clock, yards, lead = (frame[n].to_numpy() for n in ("period", "clock", "yards", "lead"))
    hurry = np.array([-5.0, -2.0, -0.6, 0.0, 2.0, 4.0])[np.searchsorted([-9, -4, -3, 0, 8], lead)]
    urgency = period * np.where(clock <= 600, 1.0, 0.3)
    # Drives have grown longer over the years, but a hurried one is as quick as ever.
    season = frame["season"].to_numpy()
    age = (season.max() - season) / np.where(clock <= 600, 20, 3)
    return np.column_stack([period * 1.5, 3 * np.log(clock + 10), hurry * urgency, yards / 25, age])


def field_position(drives):
    """Where drives end, and where the next begins."""
    handed = drives.drop_nulls("next_start")
    scored = c("outcome").is_in(SCORES)
    trailing = c("lead") + pl.when(c("outcome") == Outcome.TOUCHDOWN).then(7).otherwise(3) < 0
    onside = scored & trailing & (c("period") == Period.SECOND_HALF)
    onside &= c("clock") - c("seconds") <= st.ONSIDE_CLOCK
    kickoffs = handed.filter(scored, ~onside)
    era = np.searchsorted(st.KICKOFF_CHANGES, kickoffs["season"], side="right")
    eras = [kickoffs["next_start"].to_numpy()[era == each] for each in np.unique(era)]
    drives = drives.filter(c("season") >= RECENT)
    handed = handed.filter(c("season") >= RECENT)
    # Shuffled, because a kickoff has nothing to do with how long the drive before it was.
    shuffled = np.arange(DRAWS).reshape(DURATION_DRAWS, -1).T.ravel()

    next_start = np.zeros((len(Outcome) + 1, len(st.ZONE_EDGES), DRAWS), np.int8)
    end = np.empty_like(next_start[:-1])
    next_start[ONSIDE] = _quantiles(handed.filter(onside)["next_start"])[shuffled]
    for outcome in Outcome:
        for zone, yards in enumerate(every_situation()["yards"][: len(st.ZONE_EDGES)]):
            ends = _starting_near(drives.drop_nulls("end"), outcome, yards)["end"].to_numpy()
            # The further a drive gets, the further back the next one starts.
            end[outcome, zone] = _quantiles(ends)[::-1]
            if outcome not in [*SCORES, *RETURNS, Outcome.OUT_OF_TIME]:
                starts = _starting_near(handed, outcome, yards)["next_start"]
                if outcome != Outcome.PUNT:  # only a punt can be muffed
                    starts = starts.filter(starts > 0)
                next_start[outcome, zone] = _quantiles(starts.to_numpy())

    by_era = np.stack([next_start] * len(eras))
    for table, starts in zip(by_era, eras, strict=True):
        kickoff = _quantiles(starts)[shuffled]
        table[[*SCORES, Outcome.OUT_OF_TIME]] = kickoff
        table[RETURNS] = -1 - kickoff
    opening = np.array([_quantiles(starts[starts >= 0]) for starts in eras], np.int8)
    return {"next_start": by_era, "end": end, "kickoff": opening}


def _starting_near(drives, outcome, yards):
    """The outcome's drives from about this far out, reaching further where they are few."""
    alike = drives.filter(c("outcome") == outcome).with_columns(gap=(c("yards") - yards).abs())
    return alike.filter(c("gap") <= max(3, alike["gap"].sort()[:60].max()))


def conversions(plays):
    """Teams go for two by the score, mostly late. Success rates are the same everywhere."""
    tries = plays.filter(
        c("down").is_null(), c("play_type").is_in(["extra_point", "pass", "run"])
    ).with_columns(
        two=c("play_type") != "extra_point",
        good=c("posteam_score_post") > c("posteam_score"),
        late=(c("period") > Period.FIRST_HALF) & (c("clock") <= st.QUARTER),
        weight=0.5 ** ((c("season").max() - c("season")) / HALF_LIFE),
        lead=c("score_differential").clip(-st.WIDEST_LEAD, st.WIDEST_LEAD),
    )
    kick_rate, two_rate = (tries.filter(c("two") == two)["good"].mean() for two in (False, True))
    chances = np.empty((2, 2 * st.WIDEST_LEAD + 1, 3))
    for late, by_lead in zip((False, True), chances, strict=True):
        these = tries.filter(late=late)
        for lead in range(-st.WIDEST_LEAD, st.WIDEST_LEAD + 1):
            alike = these.filter(c("lead") == lead)
            # A lead that is seldom seen counts half a try at the rate of all leads.
            went = alike.filter("two")["weight"].sum() + these["two"].mean() / 2
            two = went / (alike["weight"].sum() + 1 / 2)
            one = (1 - two) * kick_rate
            both = two * two_rate
            by_lead[lead + st.WIDEST_LEAD] = 1 - one - both, one, both
    return draws_from_chances(chances).astype(np.int8)


def points(conversion):
    """Each outcome's points, with the conversion that the scorer's new lead calls for."""
    table = np.empty((len(Outcome), *conversion.shape), np.int8)
    leads = np.arange(-st.WIDEST_LEAD, st.WIDEST_LEAD + 1)
    for outcome, gained in enumerate(POINTS):
        scorer = np.sign(gained)
        after = np.clip(scorer * (leads + gained), -st.WIDEST_LEAD, st.WIDEST_LEAD)
        table[outcome] = (
            gained + scorer * (abs(gained) == 6) * conversion[:, after + st.WIDEST_LEAD]
        )
    return table


def draws_from_chances(chances):
    """`DRAWS` equally likely indices, in the proportions of the last axis."""
    cumulative = chances.cumsum(axis=-1) / chances.sum(axis=-1, keepdims=True)
    return (cumulative[..., None] < (np.arange(DRAWS) + 0.5) / DRAWS).sum(axis=-2)


def _quantiles(values, count=DRAWS):
    levels = (np.arange(count) + 0.5) / count
    return np.quantile(np.asarray(values), levels, axis=-1, method="inverted_cdf")


if __name__ == "__main__":
    main()
