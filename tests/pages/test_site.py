import io
import itertools
import re
from urllib.parse import urlencode

import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.data.teams import NFL_TEAMS, match_team
from playfit.football.game.lines import moneyline, parse_bet, spread_text
from playfit.football.game.matchup import GameRatings
from playfit.pages.site import write_site

TEAMS = [team.replace("LV", "OAK") for team in NFL_TEAMS]
HOSTILE = ["<script>", '"><img src=x onerror=boom()>', "</script><b>", "__proto__", "Café & #1"]
LOOK_UP = """(matchups) => matchups.map(([home, away, neutral]) => {
  const {margins, totals, notes} = lookUp({home, away, neutral});
  return [margins.above(0), margins.exactly(3), totals.above(45), margins.fairLine, totals.fairLine,
          notes.length];
})"""


@pytest.fixture(scope="module")
def ratings(random_ratings):
    return random_ratings(TEAMS, trust=football.Trust(0.8, 0.7), margin_sd=3.0)


@pytest.fixture(scope="module")
def site(folder, ratings):
    write_site(ratings, folder / "site.html")
    return folder / "site.html"


def table_for(page, ratings):
    neutral = page.is_checked("#neutral")
    return GameRatings(ratings).matchup(*page.matchup(), neutral=neutral).distribution()


def assert_shows_the_librarys_numbers(page, ratings):
    table = table_for(page, ratings)
    home, away = table.home_win_probability.item(), table.away_win_probability.item()
    found = [page.number(f"#{name}") for name in ("home-win", "away-win", "tie")]
    assert found == pytest.approx([home, away, table.tie_probability.item()], abs=0.0011)
    assert page.text_content("#fair-spread") == spread_text(table.spread.item(), *page.matchup())
    assert page.number("#fair-total") == table.total.item()
    if min(home, away) > 0.01:
        odds = moneyline(max(home, away), min(home, away))
        assert float(page.text("#moneyline").split()[-1]) == pytest.approx(odds, rel=0.01)


def assert_priced(page, table, handicap):
    assert float(page.input_value("#handicap")) == page.number("#home-line") == handicap
    cover = table.cover_probability(-handicap).item()
    push = table.push_probability(-handicap).item()
    found = [page.number(f"#{name}") for name in ("home-covers", "push", "away-covers")]
    assert found == pytest.approx([cover, push, 1 - cover - push], abs=0.0006)
    assert page.locator("#margins rect.push").count() == (handicap % 1 == 0)


def assert_looks_up_as_python(page, ratings, pairs):
    matchups = [(*pair, at % 3 == 0) for at, pair in enumerate(pairs)]
    played = GameRatings(ratings)
    expected = [played.matchup(home, away, neutral=neutral) for home, away, neutral in matchups]
    table = football.score_distributions(
        [each.home_margin for each in expected],
        [each.distribution().mean_total.item() for each in expected],
        margin_sd=played.margin_sd,
        league=played.league,
        luck=played.luck,
    )
    found = np.array(page.evaluate(LOOK_UP, matchups)).T
    chances = [table.home_win_probability, table.push_probability(3), table.over_probability(45)]
    np.testing.assert_allclose(found[:3], chances, atol=1e-6)
    np.testing.assert_array_equal(found[3:5], [table.spread, table.total])
    assert found[5].tolist() == [len(each.notes) - len(played.notes) for each in expected]


def test_every_matchup_is_looked_up_as_python_does(
    open_page, site, ratings, college_site, college_ratings
):
    assert_looks_up_as_python(open_page(site), ratings, list(itertools.permutations(TEAMS, 2))[::5])
    pairs = list(itertools.permutations(college_ratings.teams, 2))[::97]
    assert_looks_up_as_python(open_page(college_site), college_ratings, pairs)


def test_the_fair_lines_are_the_commands(open_page, run, site, ratings, folder):
    ratings.save(folder / "ratings.json")
    options = ["--ratings", folder / "ratings.json", "--games", 500, "--format", "csv"]
    game = pl.read_csv(io.StringIO(run("football", "game", "NE", "KC", *options).out))
    page = open_page(site, "#home=NE&away=KC")
    assert page.text("#fair-spread") == spread_text(game["spread"].item(), "NE", "KC")
    assert page.number("#fair-total") == game["total"].item()


def test_typing_one_team_never_moves_the_other(open_page, site, ratings):
    page = open_page(site, "#home=ATL&away=SF")
    for box, letters in [("away", "DAL"), ("home", "DEN")]:
        page.click(f"#{box}")
        page.keyboard.type(letters)
        page.keyboard.press("Tab")
    assert page.matchup() == ("DEN", "DAL")
    assert_shows_the_librarys_numbers(page, ratings)

    page.check("#neutral")
    assert_shows_the_librarys_numbers(page, ratings)
    before = page.text("#home-win")
    page.click("#swap")
    assert (page.matchup(), page.text("#away-win")) == (("DAL", "DEN"), before)
    page.choose("away", "DAL")  # choosing the other side's team does swap them
    page.choose("home", "no such team")
    page.press("#home", "Escape")
    assert page.matchup() == ("DEN", "DAL")


def test_a_team_is_found_by_any_name_that_python_accepts(open_page, site):
    page = open_page(site, phone=True)
    names = ["kc", " Lv. ", "LVR", "Raiders", "kansas  city chiefs", "\uff2b\uff23", "STL", "XYZ"]
    assert page.evaluate("(names) => names.map(teamNamed)", names) == [
        match_team(name, TEAMS) for name in names
    ]
    page.tap("#home")
    assert page.locator("#home-list [role=option]").count() == 32
    page.keyboard.type("chie")
    page.tap("#home-list >> text=KC")
    assert page.matchup()[0] == "KC"


def test_a_link_shows_what_it_says_or_says_why_not(open_page, site, ratings):
    page = open_page(site, "#home=kc&away=LV&neutral=0")
    assert (page.matchup(), page.is_checked("#at-home")) == (("KC", "OAK"), True)
    assert page.is_hidden("#problem")
    page.paste("#home=KC&away=LV&neutral")
    assert page.is_checked("#neutral")
    best = ratings.shrunk().to_frame()["team"][0]
    page.paste(f"#away={best}")
    assert page.matchup()[1] == best and page.is_hidden("#problem")
    for wrong in ["home=XYZ", "away=KC&home=KC", "neutral=maybe", "handicap=a", "hom=KC"]:
        page.paste(f"#{wrong}")
        assert f"{wrong.partition('&')[0]}\u201d is ignored" in page.inner_text("#problem")
        assert_shows_the_librarys_numbers(page, ratings)


def test_a_reload_a_pasted_link_and_back_keep_controls_and_numbers_together(
    open_page, site, ratings, playground
):
    page = open_page(site)
    page.paste("#home=NE&away=KC&neutral=1")
    page.fill("#handicap", "-6.5")
    page.click("#play")
    game = page.text("#drives")
    for leave_and_return in (page.reload, lambda: (page.goto(playground.as_uri()), page.go_back())):
        leave_and_return()
        assert (page.matchup(), page.is_checked("#neutral")) == (("NE", "KC"), True)
        assert_priced(page, table_for(page, ratings), -6.5)
        assert page.text("#drives") == game
    page.paste("#home=GB")
    assert_shows_the_librarys_numbers(page, ratings)
    assert_priced(page, table := table_for(page, ratings), -table.spread.item())


def test_lines_are_typed_stepped_and_dragged(open_page, site, ratings):
    page = open_page(site)
    table = table_for(page, ratings)
    page.click("#handicap")
    page.keyboard.type("-3")
    assert_priced(page, table, -3)
    page.keyboard.press("ArrowUp")
    assert_priced(page, table, -2.5)
    page.click("[aria-label^='Raise the line']")
    assert_priced(page, table, -2)
    page.fill("#total", "41")
    found = [page.number(f"#{name}") for name in ("over", "total-push", "under")]
    over, reached = (table.over_probability(line).item() for line in (41, 40.5))
    assert found == pytest.approx([over, reached - over, 1 - reached], abs=0.0006)

    bar = page.locator("#margins rect", has_text=f"{page.matchup()[0]} by 7:").bounding_box()
    page.mouse.move(bar["x"] - 60, bar["y"])
    page.mouse.down()
    page.mouse.move(bar["x"] + bar["width"] / 2, bar["y"])
    page.mouse.up()
    page.mouse.move(bar["x"] + 60, bar["y"])
    assert_priced(page, table, -7)


def test_a_bet_that_is_stepped_or_dragged_keeps_its_side_and_loses_its_odds(open_page, site):
    page = open_page(site, "#home=KC&away=BUF")
    page.choose("handicap", "BUF +3 1/2 at -110")
    page.choose("total", "47.5u -105")
    for button in ("Raise the line", "Raise the line", "Lower the total"):
        page.click(f"[aria-label^='{button}']")
    assert [page.input_value(box) for box in ("#handicap", "#total")] == ["BUF +4.5", "under 47"]
    assert page.text("#home-line") == "-4.5"
    page.locator("#margins rect", has_text="KC by 7:").click(force=True)
    assert page.input_value("#handicap") == "BUF +7"


TYPED = {
    "spread": [
        *("BUF -3", "KC \u22126.5", "kc+3,5", "Bills -3\u00bd", "BUF PK", "KC by 2", "KC -.5"),
        *("KC -3 1/2", "BUF +3 \u00bd -105", "KC -3 at 1/2", "KC -3 1/20", "KC -3.5 1/2"),
        *(
            "KC -3 at -110",
            "BUF +7 (+120)",
            "BUF +7 @ 1,91",
            "KC -3 evens",
            "KC +3 ev",
            "BUF -3-110",
            "KC +3 at 110",
            "KC -3 at 10/11",
        ),
        *("NE -3", "KC", "KC -150", "KC -3 at -10", "KC --3", "KC -3 -", "KC 3", "lots", ""),
    ],
    "total": [
        "47.5",
        "47\u00bd",
        "47,5",
        "U 41 -105",
        "O/U 47.5",
        "over 50 at 2.1",
        "-47",
        "5647.5",
        "KC 47",
        *("47.5u", "47 1/2 Over -115", "47.5u-110", "o47.5u", "47.5 2u"),
    ],
}


def test_typed_bets_are_read_as_the_command_reads_them(open_page, site):
    page = open_page(site, "#home=KC&away=BUF")
    read = """([market, typed]) => {
        const bet = parseBet(market, typed, address.state());
        return bet && [bet.line, bet.over, bet.profit ?? null];
    }"""

    def by_the_command(market, typed):
        try:
            bet = parse_bet(market, typed, "KC", "BUF")
        except InputError:
            return None
        return [bet.line, bet.over, bet.profit]

    for market, texts in TYPED.items():
        for typed in texts:
            assert page.evaluate(read, [market, typed]) == by_the_command(market, typed), typed
    # The box is labelled as the home team's line, so it supplies that team.
    for typed in ("\u22126.5", "-3,5", "-3\u00bd", "+7 at -105", "PK"):
        assert page.evaluate(read, ["spread", typed]) == by_the_command("spread", f"KC {typed}")


def test_a_tap_replaces_the_line_and_a_text_that_is_not_understood_leaves_no_trace(open_page, site):
    page = open_page(site, "#home=KC&away=BUF&total=44", phone=True)
    page.choose("market-total", "475")
    assert page.input_value("#market-total") == "" and page.is_visible("#problem")
    for typed, total in [("5647.5", "44"), ("47\u00bd", "47.5"), ("47 or so", "47.5")]:
        page.tap("#total")
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
        assert page.input_value("#total") == total
        assert page.is_visible("#problem") == (typed != "47\u00bd")


def test_prices_given_the_market_are_the_commands(
    open_page, site, ratings, college_site, college_ratings
):
    college = college_ratings.teams[:2]
    cases = [
        (site, ratings, ("KC", "BUF"), {"handicap": "BUF +3.5 at -110", "total": "u 44 at +105"}),
        (
            site,
            ratings,
            ("KC", "BUF"),
            {"handicap": "KC -2.5 at -115", "market-line": "KC -3 -120"},
        ),
        (
            college_site,
            college_ratings,
            college,
            {"market-total": "61", "total": "over 54 at -250", "market-line": f"{college[1]} -17"},
        ),
    ]
    for path, rated, (home, away), typed in cases:
        page = open_page(path, "#" + urlencode({"home": home, "away": away}))
        own = page.text("#home-win")
        for box, text in typed.items():
            page.choose(box, text)
        spread, total = (
            football.simulate(rated, home, away, games=50_000)
            .price(
                spreads=typed.get("handicap", f"{home} {page.text('#home-line')}"),
                totals=typed.get("total", page.input_value("#total")),
                market_line=typed.get("market-line"),
                market_total=typed.get("market-total"),
            )
            .iter_rows(named=True)
        )
        shown = {
            "handicap": (spread, f"#{spread['side']}-covers"),
            "total": (total, f"#{total['side']}"),
        }
        for box, (bet, chance) in shown.items():
            has_price = bet["basis"] != "forecast"
            assert page.number(chance) == pytest.approx(
                bet["win"], abs=0.001 if has_price else 0.01
            )
            basis = page.text(f"#{box}-basis")
            assert basis.startswith("Given") == has_price
            if bet["odds"]:
                value, ours = map(float, re.findall(r"([-+\d.]+)%", basis))
                assert value == pytest.approx(100 * bet["expected_value"], abs=0.12)
                assert ours == pytest.approx(100 * bet["forecast_win"], abs=1)
        assert page.text("#home-win") == own


def test_a_link_with_a_line_names_its_teams_and_a_change_of_venue_keeps_the_bets(open_page, site):
    page = open_page(site)
    home, away = page.matchup()
    for box, text in {"handicap": "-6.5", "total": "41", "market-line": "-3"}.items():
        page.choose(box, text)
    assert f"home={home}" in page.url and f"away={away}" in page.url
    page.check("#neutral")
    page.click("#swap")
    boxes = [page.input_value(f"#{box}") for box in ("handicap", "total", "market-line")]
    assert boxes == ["6.5", "41", f"{home} \u22123"]
    page.choose("home", next(team for team in TEAMS if team not in (home, away)))
    assert page.input_value("#market-line") == "" and "handicap" not in page.url


def test_a_mismatchs_margins_have_their_winners_colour(open_page, college_site, college_ratings):
    order = college_ratings.to_frame()["team"]
    page = open_page(college_site, "#" + urlencode({"home": order[0], "away": order[-1]}))
    assert all(bar.startswith(order[-1]) for bar in page.texts("#margins rect.away"))
    assert page.locator("#margins rect.home.short").count() > 10
    assert page.is_hidden("#away-end") and page.is_visible("#home-end")


def test_a_college_is_found_by_initials_and_its_overtime_rounds_are_numbered(
    open_page, random_ratings, tmp_path
):
    names = ["North Carolina", "South Florida", "NC State", "Texas A&M", "Florida State", "Texas"]
    ratings = random_ratings(
        [*names, "UNC Pembroke", "Miami (OH)"], 0.05, league="college", top_division=names
    )
    write_site(ratings, tmp_path / "site.html")
    page = open_page(tmp_path / "site.html")
    typed = ["UNC", "usf", "N.C. State", "Texas AM", "FSU", "texas"]
    assert page.evaluate("(typed) => typed.map((each) => searchTeams(each)[0])", typed) == names
    assert page.evaluate("teamNamed('Florida St.')") == "Florida State"
    miami = page.evaluate("parseBet('spread', 'Miami OH +3', {home: 'Texas', away: 'Miami (OH)'})")
    assert (miami["line"], miami["over"]) == (3, False)
    long_game = page.evaluate("""Array.from({length: 1000}).findIndex(
        (_, at) => replay(matchupOf(address.state()), at).at(-1).quarter > 5)""")
    page.paste(f"#replay={long_game}")
    assert page.texts("#drives .opens > b:first-child")[3:6] == ["Q4", "OT1", "OT2"]


def test_no_number_or_word_breaks_on_the_narrowest_phone(open_page, random_ratings, tmp_path):
    ratings = random_ratings(["Jacksonville", "Massachusetts", "Northwestern"], league="nfl")
    write_site(ratings, tmp_path / "site.html")
    page = open_page(tmp_path / "site.html", "#home=Massachusetts&handicap=-10.5", phone=True)
    page.set_viewport_size({"width": 320, "height": 720})
    assert page.broken_words() == [] and page.overflowing() == []


def test_a_finger_that_scrolls_over_the_chart_leaves_the_line(open_page, site):
    page = open_page(site, "#handicap=-1.5", phone=True)
    page.swipe("#margins", 60, 0)
    dragged = float(page.input_value("#handicap"))
    assert dragged < -5
    page.swipe("#margins", 8, -100)
    assert float(page.input_value("#handicap")) == dragged and page.evaluate("scrollY") > 0


def test_a_replay_names_each_drives_team_and_adds_up(open_page, site):
    page = open_page(site, "#home=NE&away=KC")
    first = page.text("#drives")
    page.click("#play")
    assert page.text("#drives") != first
    away, home = page.texts("#final b")
    assert [*filter(None, page.texts("#drives .score"))][-1] == f"KC {away}\u2013NE {home}"
    assert set(page.texts("#drives .team")) == {"NE", "KC"} and all(page.texts("#drives .result"))

    longest, muffed = page.evaluate("""() => {
        const matchup = matchupOf(address.state());
        const games = Array.from({length: 400}, (_, at) => replay(matchup, at));
        const kicks = games.flat().filter(({result}) => result === "Field goal");
        return [Math.max(...kicks.map((kick) => kick.end_yards_to_goal)),
                games.findIndex((game) => game.some(({note}) => note?.includes("muffed")))];
    }""")
    assert longest < 50
    page.paste(f"#home=NE&away=KC&replay={muffed}")
    assert re.search(r"(NE|KC) Muffed punt.*\1 .*recovered the muffed punt", page.text("#drives"))


def test_replays_agree_with_the_stated_chances_in_a_wide_league(
    open_page, college_site, college_ratings
):
    page, order = open_page(college_site), college_ratings.to_frame()["team"]
    for home, away in [(order[40], order[55]), (order[100], order[3])]:
        games = page.evaluate(
            """([home, away]) => Array(200).fill(lookUp({home, away})).map((matchup, at) => {
                const drives = replay(matchup, at);
                return [sum(drives.map((each) => each.points * (each.at_home ? 1 : -1))),
                        sum(drives.map((each) => Math.abs(each.points))),
                        drives.map((each) => each.clock).join()];
            })""",
            [home, away],
        )
        margins, totals, told = map(np.array, zip(*games, strict=True))
        matchup = GameRatings(college_ratings).matchup(home, away)
        chance = matchup.distribution().home_win_probability.item()
        assert (margins > 0).mean() == pytest.approx(chance, abs=0.02)
        assert (margins[:20] > 0).mean() == pytest.approx(chance, abs=0.1)
        assert margins.mean() == pytest.approx(matchup.home_margin, abs=1)
        line = matchup.distribution().total.item()
        over = matchup.distribution().over_probability(line).item()
        assert (totals > line).mean() == pytest.approx(over, abs=0.04)
        assert len(set(told)) > 150 and margins.all()


def test_the_table_sorts_by_each_column(open_page, site, ratings):
    page, played = open_page(site), GameRatings(ratings)
    by_net = ratings.shrunk().to_frame()["team"].to_list()
    assert page.texts("#ratings tbody th") == by_net
    expected = {
        "offense": sorted(played.offense, key=played.offense.get, reverse=True),
        "rank": by_net,
        "team": sorted(TEAMS),
        "beats": by_net,
    }
    for column, teams in expected.items():
        for wanted in (teams, teams[::-1]):
            page.click(f"[data-column={column}] button")
            assert page.texts("#ratings tbody th") == wanted
    page.reload()
    assert page.texts("#ratings tbody th") == by_net[::-1]
    offense = page.texts("#ratings tr:has([data-team=NE]) .detail")[0]
    assert float(offense) == round(played.offense["NE"], 1)


def test_a_tap_on_a_dot_picks_that_team_among_130(open_page, college_site):
    page = open_page(college_site, phone=True)
    page.locator("#team-map").scroll_into_view_if_needed()
    dots = page.evaluate("""all("#team-map .team").map((team) => {
        const {x, y, width, height} = team.querySelector("circle").getBoundingClientRect();
        return [team.textContent.split(":")[0], x + width / 2, y + height / 2];
    })""")
    assert len(dots) == 130
    for name, x, y in dots[:60:8]:  # the most crowded come first
        page.tap_at(x, y)
        assert page.matchup()[0] == name
    away, other = page.matchup()[1], page.texts("#also-here button")[-1]
    page.locator("#also-here button").last.tap()
    assert page.matchup() == (other, away)


def test_college_lists_its_top_division_by_conference_and_has_no_ties(
    open_page, college_site, college_ratings, tmp_path
):
    page, lower = open_page(college_site), college_ratings.teams[-1]
    assert set(page.texts("#ratings tbody th")) == set(college_ratings.top_division)
    page.select_option("[name=conference]", "Conference 3")
    assert page.texts("#ratings tbody tr:visible td.words") == ["Conference 3"] * 13
    assert page.locator("#team-map .team").count() == 13
    page.choose("away", "where 139")
    assert page.text("#away-name") == "University of Somewhere 139" and page.is_hidden("#tie")
    assert college_site.stat().st_size < 3_000_000

    write_site(college_ratings, tmp_path / "all.html", division="all")
    assert f'data-team="{lower}"' in (tmp_path / "all.html").read_text("utf-8")
    with pytest.raises(InputError, match="top division"):
        write_site(college_ratings, tmp_path / "all.html", division="FCS")


def test_names_stay_text_and_a_capped_matchup_is_flagged(open_page, random_ratings, tmp_path):
    ratings = random_ratings([*HOSTILE, "two  spaces " + "long" * 30], 4, description="<i>mine</i>")
    write_site(ratings, tmp_path / "site.html", title="<u>Ours</u>")
    page, capped = open_page(tmp_path / "site.html", phone=True), set()
    assert_looks_up_as_python(page, ratings, itertools.permutations(ratings.teams, 2))
    for name in ratings.teams:
        page.choose("home", name)
        assert_shows_the_librarys_numbers(page, ratings)
        assert name in page.text_content("#final")
        assert page.overflowing() == []
        capped.add(flagged := page.is_visible("#capped"))
        assert flagged == bool(GameRatings(ratings).matchup(*page.matchup()).notes)
    assert True in capped
    assert page.text("h1") == "<u>Ours</u>"
    assert (page.locator("script").count(), page.locator("img, u").count()) == (2, 0)


def test_two_equal_teams_make_a_page(open_page, random_ratings, tmp_path):
    write_site(ratings := random_ratings(["A", "B"], 0.0), tmp_path / "site.html")
    page = open_page(tmp_path / "site.html", "#neutral=1")
    assert_shows_the_librarys_numbers(page, ratings)
    assert "NaN" not in page.inner_html("main")
