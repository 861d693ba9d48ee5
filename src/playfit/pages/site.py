"""The matchup site: one offline page, made from ratings."""

from playfit.errors import InputError, argument
from playfit.football.game.matchup import GameRatings
from playfit.football.game.seeds import DEFAULT_SEED
from playfit.football.ratings.model import Ratings
from playfit.io.writing import PathLike, write_whole
from playfit.pages.explorer import explorer_data, rated_teams
from playfit.pages.html import check_page_name, render


def write_site(
    ratings: Ratings,
    path: PathLike,
    *,
    title: str | None = None,
    home_edge: float | None = None,
    raw: bool = False,
    league: str | None = None,
    division: str | None = None,
    seed: int = DEFAULT_SEED,
) -> tuple[str, ...]:
    """Write the page, and return notes on what was assumed.

    It lists the top division's teams, unless `division` is "all". The other options are as for
    `simulate`.
    """
    check_page_name(path)
    played = GameRatings(ratings, home_edge=home_edge, raw=raw, league=league)
    wanted = division and division.strip().upper()
    if wanted not in {None, "ALL", played.league.top_division}:
        raise InputError(
            f"A site lists the top division, or every team with {argument('division', 'all')}."
        )
    teams = rated_teams(played, ratings.teams if wanted == "ALL" else played.top_division)
    listed = [team for team in teams if team["listed"]]
    page = render(
        "site.html",
        title=title or "Who wins?",
        description=ratings.description,
        league=played.league,
        home_edge=played.home_edge,
        teams=listed,
        conferences=sorted({team["conference"] for team in listed} - {None}),
        notes=played.notes,
        data={"explorer": explorer_data(played, teams, seed=seed)},
    )
    write_whole(path, page)
    return played.notes
