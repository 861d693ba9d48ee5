"""College football's prizes: bowl eligibility, conference titles and the playoff."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from playfit.arrays import Ints
from playfit.errors import InputError, argument, listing
from playfit.football.data.leagues import SHORT_COLLEGE_SEASON, in_force
from playfit.football.season.college_field import KnownField, Selection, listed_field
from playfit.football.season.college_rules import (
    FEWEST_MEMBERS,
    FORMATS,
    MOVING_UP,
    PlayoffFormat,
    is_playoff_era,
)
from playfit.football.season.committee import Committee, CommitteeWeights, latest_list
from playfit.football.season.conferences import Conferences, Titles, named_teams, title_week_is_over
from playfit.football.season.prizes import (
    DOES_NOT_APPLY,
    Awards,
    Prizes,
    Proofs,
    play_playoffs,
    proof,
    prove_playoffs,
)
from playfit.football.season.sampler import GameSampler, Runs
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.bracket import Playoffs
from playfit.football.seeding.completeness import IN_FBS
from playfit.football.seeding.games import (
    BEFORE_TITLE_GAMES,
    INDEPENDENT,
    IS_TITLE_GAME,
    WIN,
    Outcomes,
    SeasonGames,
    half_wins_in,
)
from playfit.football.seeding.tiebreakers import places_in

_WHOLE_FBS = 100  # teams with all their games; it has had 128 or more since 2014


class CollegePrizes(Prizes):
    """The prizes that need no committee: bowl eligibility, and the conferences' races.

    Attributes:
        conferences: Their races.
        today: The results so far, as the outcomes of one run. Its open games must not be read.
    """

    def __init__(self, season: SeasonGames, sampler: GameSampler) -> None:
        super().__init__(season)
        members = season.members
        self._in_fbs = members.select(IN_FBS).to_series().to_numpy()
        self._eligible = self._in_fbs & ~named_teams(season, MOVING_UP.get(season.year, ""))
        # Without its other games, a conference's own say nothing of bowls.
        self._counts_bowls = self._in_fbs & ~members["only_conference"].to_numpy()
        self.goal = "bowl_eligible" if self._counts_bowls.any() else "conference_best"
        self.conferences = Conferences(season, self._eligible, sampler.ratings)
        self.today = season.slots.extremes({})[..., :1]
        self._titles_are_decided = title_week_is_over(season)
        self._only_titles_are_left = season.open_games.filter(BEFORE_TITLE_GAMES).is_empty()
        if self._only_titles_are_left:
            week = season.games.filter(BEFORE_TITLE_GAMES)["week"][-1] + 1
            unlisted = self.conferences.unlisted_title_games(self.today)
            self.title_games = unlisted.with_columns(week=week)

        opponents = season.slots.opponents
        in_fcs = members["division"].eq_missing("FCS").to_numpy()
        self._against_fbs = self._in_fbs[opponents]
        self._against_fcs = in_fcs[opponents]
        # A bowl needs six wins and no losing record. In 2020 the NCAA asked for neither.
        games = season.slots_where(~IS_TITLE_GAME).sum(axis=1, keepdims=True)
        self._bowl_needs = np.maximum(WIN * (season.league.bowl_wins or 0), games)
        if season.year == SHORT_COLLEGE_SEASON:
            self._bowl_needs[:] = 0
        # Bowls choose their teams after the title games. Any that are listed sooner are guesses.
        self._bowls = season.playoff_games.filter(self._titles_are_decided)
        self._has_bowl = self._in_fbs & np.isin(
            np.arange(len(members)), self._bowls["home", "away"]
        )

    def postseason_teams(self) -> frozenset[str]:
        """Title games can be fixed too, once they are all that is left before the bowls."""
        if self.field is None and self._only_titles_are_left:
            return frozenset(self._season.members.filter(IN_FBS)["team"])
        return super().postseason_teams()

    def award(self, runs: Runs) -> Awards:
        meets_rule = (self._wins_to_spare(runs.outcomes) >= 0) & self._eligible[:, None]
        titles = self.conferences.play(runs.outcomes, runs.play)
        return {
            "bowl_eligible": meets_rule | self._has_bowl[:, None],
            "conference_best": titles.best_record,
            "title_game": titles.opponent >= 0,
            "conference_title": titles.is_champion,
            **self._award_playoff(runs, titles),
        }

    def _award_playoff(self, runs: Runs, titles: Titles) -> Awards:
        return {}

    def prove(self, table: pl.DataFrame, fixed: FixedResults) -> Proofs:
        season = self._season
        extremes = season.slots.extremes(fixed.regular)
        # A game that is not listed may yet be played, until the title games have been.
        is_complete = season.members["complete"].to_numpy() & (season.year != SHORT_COLLEGE_SEASON)
        is_complete |= self._titles_are_decided | ~self._in_fbs
        at_worst, at_best = self._wins_to_spare(extremes).T
        certain = ((at_worst >= 0) & self._eligible) | self._has_bowl
        # When too few teams qualify, bowls also take some that are barred, or one win short.
        possible = (at_best >= -WIN) | ~is_complete
        # The last bowls are in January, so a schedule that has those has them all.
        if (self._bowls["gameday"].dt.month() == 1).any():
            possible = (at_best >= 0) & self._eligible
        bowls = np.where(self._counts_bowls, proof(certain, possible), DOES_NOT_APPLY)
        return self.conferences.prove(extremes, is_complete) | {"bowl_eligible": bowls}

    def notes(self) -> Iterator[str]:
        season = self._season
        conferences = self.conferences.each
        if not conferences:
            yield "The schedule names no conferences, so there are no conference races."
        if not is_playoff_era(season.year):
            yield f"The rules of title games and the playoff are known only from {min(FORMATS)}."
        elif self.playoffs is None:
            yield "There are no playoff odds: they need the whole FBS, with its conferences."
        racing = [team for each in conferences if each.races for team in each.teams]
        if racing and not self._titles_are_decided:
            yield (
                "Ties in a conference are broken by head-to-head, common opponents, opponents' "
                "conference records, then rating. The conference's own rules may differ."
            )
        members = season.members.with_row_index().with_columns(eligible=self._eligible)
        members = members.filter(IN_FBS, pl.col("team").is_in(season.shown)).sort("team")
        has_race = pl.col("index").is_in(racing) | pl.col("conference").str.contains(INDEPENDENT)
        others = members.filter(~has_race)["team"]
        if others.len() and is_playoff_era(season.year):
            yield (
                f"There is no title race for {listing(others, 6)}. A conference needs "
                f"{FEWEST_MEMBERS} teams that play each other."
            )
        unlisted = [each.name for each in conferences if each.lacks_title_game]
        if unlisted:
            yield f"No title game is listed for {listing(unlisted)}, so the best record wins."
        barred = members.remove("eligible")["team"]
        if barred.len():
            yield f"Barred from the postseason while moving up to the FBS: {listing(barred)}."
        if season.games["title_game"].any() or season.playoff_games.height:
            yield "Records include title games, bowls and playoff games. Wins leave them out."

    def _wins_to_spare(self, outcomes: Outcomes) -> Ints:
        """Half wins beyond a bowl's needs. One win over an FCS team counts, and none below."""
        against_fcs = half_wins_in(outcomes, self._against_fcs).clip(max=WIN)
        half_wins = half_wins_in(outcomes, self._against_fbs) + against_fcs
        return np.asarray(half_wins - self._bowl_needs.astype(np.int16))


class CollegePlayoffPrizes(CollegePrizes):
    """Those and the playoff, for a schedule that has the whole FBS.

    Attributes:
        committee: The model that ranks the teams.
    """

    playoffs: Playoffs

    def __init__(
        self,
        season: SeasonGames,
        sampler: GameSampler,
        rankings: pl.DataFrame | None,
        weights: CommitteeWeights,
    ) -> None:
        super().__init__(season, sampler)
        self.goal = "playoffs"
        format_ = in_force(FORMATS, season.year)
        self.playoffs = Playoffs(format_.bracket, season)
        self._selection = Selection(season, format_, self._eligible)
        self._has_rankings = rankings is not None
        self._published = None if rankings is None else latest_list(rankings, season)
        self.committee = Committee(season, sampler, weights)
        if self._published:
            self.committee.learn(self._published, self.today)
        self._has_final_list = False
        self._known = self._chosen_field(format_) if self._titles_are_decided else None
        if self._known:
            self.field = self._known.seedings[..., [self._known.chances.argmax()]]

    def _chosen_field(self, format_: PlayoffFormat) -> KnownField | None:
        """The field of the committee's final list, or else the one that the schedule shows."""
        season = self._season
        titles = self.conferences.play(self.today)
        scores = self.committee.scores(self.today, titles)
        likeliest = self._selection.field(scores, titles.is_champion)
        may_have_bye = titles.is_champion[:, 0] if format_.champions_get_byes else self._eligible
        in_sds = scores[:, 0] / self.committee.weights.noise_sd
        listed = listed_field(season, self.playoffs, in_sds, likeliest, may_have_bye)
        # A final list settles the field only if it is long enough to name all its teams.
        published = self._published
        if not (published and published.is_final and np.isin(likeliest, published.teams).all()):
            return listed
        games_met = self.playoffs.listed_games_met(likeliest)[0].round()
        if listed and games_met < format_.bracket.first_round_games:
            raise InputError(
                "The committee's final list does not give the playoff games that the schedule "
                f"lists. Check that it is the last list of {season.year}."
            )
        self._has_final_list = True
        seeds = places_in(likeliest, len(scores), format_.bracket.size + 1)[:, 0]
        return KnownField(likeliest, np.ones(1), seeds, seeds)

    def _award_playoff(self, runs: Runs, titles: Titles) -> Awards:
        if self._known:
            count = runs.outcomes.shape[2]
            field = runs.random.choice(self._known.seedings, count, p=self._known.chances, axis=2)
        else:
            scores = self.committee.scores(runs.outcomes, titles)
            scores = self.committee.with_noise(runs.random, scores)
            field = self._selection.field(scores, titles.is_champion)
        _, awards = play_playoffs(self.playoffs, field, runs, weeks_before=1)
        return awards

    def prove(self, table: pl.DataFrame, fixed: FixedResults) -> Proofs:
        out = self.playoffs.bracket.size + 1
        # Until the committee has chosen, it may choose any team that is eligible.
        best = np.where(self._eligible, 1, out)
        worst = np.full_like(best, out)
        if self._known:
            # A barred team stays out, unless the committee really chose it.
            is_in = self._known.worst_seeds < out
            best = np.where(self._eligible | is_in, self._known.best_seeds, out)
            worst[:] = self._known.worst_seeds
        proofs = super().prove(table, fixed)
        for name, each in prove_playoffs(self.playoffs, best, worst, self.field, fixed).items():
            proofs[name] = np.where(self._in_fbs, each, DOES_NOT_APPLY)
        return proofs

    def projected_field(self, table: pl.DataFrame) -> Ints:
        """The format's choice, if each conference's favourite wins it.

        Teams rank mainly by their chance of a place, and then by how high their seeds are.
        """
        is_favourite = pl.col("conference_title").rank("ordinal", descending=True) == 1
        champions = table.select(is_favourite.over("conference_name").fill_null(False))
        seed_chances = table.select(r"^seed_\d+$").to_numpy()
        merit = seed_chances @ np.linspace([1.1], [1], self.playoffs.bracket.size)
        return self._selection.field(merit, champions.to_numpy())

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        year = self._season.year
        if year > max(FORMATS):
            yield f"The playoff format of {year} is not known, so this uses that of {max(FORMATS)}."
        published = self._published
        if published:
            which = "final list" if published.is_final else f"list of week {published.week}"
            yield f"Used the committee's {which}."
        elif self._has_rankings:
            yield f"The rankings have no list for {year} so far, so the committee is only modelled."
        if self.field is not None and not self._has_final_list:
            field = listing(self._season.teams[team] for team in self.field.flat)
            yield (
                f"Took the playoff's field from the listed games, likeliest seeds first: {field}. "
                f"The committee's final list, given with {argument('rankings')}, settles the seeds."
            )


def has_playoff(season: SeasonGames) -> bool:
    """Whether the season had a playoff, and the schedule has the games needed to fill it."""
    teams = season.members.filter(IN_FBS, "complete", pl.col("conference").is_not_null())
    return teams.height >= _WHOLE_FBS and is_playoff_era(season.year)
