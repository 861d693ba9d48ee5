import io
import re
from functools import cache
from itertools import chain

import polars as pl
import pytest

from playfit import football
from playfit.football.game.lines import spread_text
from playfit.football.season.simulation import play_out
from playfit.pages.report import write_report

c = pl.col
RUNS = 1_000  # as in the `report` fixture
A4_WIDTH = 703  # in pixels, inside the margins


@pytest.fixture
def command(run, tmp_path):
    """Run the command on a frame or file of games, and return its result and the page's path."""

    def command(games, *options):
        if isinstance(games, pl.DataFrame):
            games.write_csv(tmp_path / "games.csv")
            games = tmp_path / "games.csv"
        page = tmp_path / "report.html"
        given = dict(zip(options[::2], options[1::2], strict=True))
        arguments = chain(*({"--schedule": games, "--out": page, "--runs": RUNS} | given).items())
        return run("football", "report", *arguments), page

    return command


@pytest.fixture
def open_report(command, open_page):
    """Run the command, and open its page on a phone."""

    def open_report(games, *options):
        result, path = command(games, *options)
        assert result.status == 0, result.err
        assert path.stat().st_size < 3_000_000
        page = open_page(path, phone=True)
        assert page.overflowing() == []
        assert not re.findall(r"None|NaN|nan%|undefined|null", page.inner_html("main"))
        return page

    return open_report


@pytest.fixture(scope="module")
def real_games(data):
    games = pl.read_csv(data / "football/games-1999-2021.csv", infer_schema_length=None)
    return games.filter(c("season") >= 2020)


def by_team(page, table, cell):
    teams = page.texts(f"{table} [data-team]")
    return dict(zip(teams, page.texts(f"{table} tbody {cell}"), strict=True))


def assert_cards_open_their_games(page, cards):
    for card in page.locator(cards).all():
        spread, total = (
            " ".join(text.split()) for text in card.locator(".ours td").all_text_contents()
        )
        chance = float(card.locator("strong.home").text_content().strip("<>%")) / 100
        page.paste(card.locator("a").get_attribute("href"))
        assert [page.text("#fair-spread"), f"total {page.text('#fair-total')}"] == [spread, total]
        assert page.number("#home-win") == pytest.approx(chance, abs=0.0101)


def test_the_page_shows_the_librarys_numbers(open_page, report, games, tracking):
    page = open_page(report)
    assert page.text("h1") == "Week 13, 2102"

    week = tracking.forecast().to_frame()
    teams = week.select("home_team", "away_team").rows()
    assert page.texts("#games strong.home") == [f"{p:.0%}" for p in week["home_win_probability"]]
    for row, spread, total in [
        ("ours", "spread", "total"),
        ("market", "spread_line", "total_line"),
    ]:
        cells = page.texts(f"#games .{row} td")
        assert cells[::2] == [
            spread_text(line, *pair) for line, pair in zip(week[spread], teams, strict=True)
        ]
        assert cells[1::2] == [f"total {points:g}" for points in week[total]]

    odds = football.simulate_season(games, runs=RUNS)
    for name in ("playoffs", "division", "title"):
        expected = dict(odds.chances_as_text().select("team", name).rows())
        assert by_team(page, ".conferences", f".{name}") == expected
    picks = odds.to_frame().sort("mean_pick").head(10).select("team", "mean_pick").rows()
    assert by_team(page, "#draft", ".pick") == {team: f"{pick:.1f}" for team, pick in picks}
    biggest = odds.swings.filter(week=13).row(0, named=True)
    assert page.texts(".swing b")[:2] == [biggest["away_team"], biggest["home_team"]]
    shown = float(page.texts(".if-won")[1].strip("<>%")) / 100
    assert shown == pytest.approx(biggest["home_if_won"], abs=0.0101)

    ratings = tracking.rank().to_frame().select("team", "net", "sd").rows()
    assert by_team(page, "#ratings", ".lead") == {
        team: f"{net:+z.1f} ±{sd:.1f}".replace("+0.0", "0.0") for team, net, sd in ratings
    }
    record = tracking.backtest()
    assert page.texts("#record dd")[0].startswith(f"{record.grades.brier:.4f}")
    assert record.grades.verdict in page.texts("#record li")
    assert page.locator("#calibration .bin").count() == record.grades.games // 40


def test_a_card_opens_its_game_and_back_returns_to_the_card(open_page, report, tracking):
    page, game = open_page(report, phone=True), tracking.forecast().to_frame().row(9, named=True)
    card = page.locator(f'#games [data-game="{game["game_id"]}"] a')
    card.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    card.tap()
    assert page.matchup() == (game["home_team"], game["away_team"])
    assert page.number("#home-win") == pytest.approx(game["home_win_probability"], abs=0.0006)
    assert page.evaluate("document.activeElement.id") == "explorer"
    assert 44 < page.locator("#explorer").bounding_box()["y"] < 100

    page.check("#neutral")  # which is no longer that game
    assert page.is_hidden("#scheduled") and page.matchup() == (game["home_team"], game["away_team"])
    page.go_back()
    page.wait_for_function(f"Math.abs(scrollY - {scrolled}) < 2")
    assert card.evaluate("(link) => link === document.activeElement")


def test_jumps_move_the_focus_and_keep_the_settings(open_page, report, tracking):
    page = open_page(report, "#home=KC&away=BUF")
    page.press("nav >> text=Ratings", "Enter")
    assert 44 < page.locator("#teams h2").bounding_box()["y"] < 120
    page.keyboard.press("Tab")
    page.keyboard.type("kc\n")
    assert (page.input_value("#follow"), page.matchup()) == ("KC", ("KC", "BUF"))

    history = tracking.history().filter(team="KC", season=2102)
    page.press("#history", "Home")
    page.keyboard.press("ArrowRight")
    reading = f"After week 1, 2102: KC {history.filter(week=1)['net'].item():+.1f}"
    assert page.text("#history-reading").startswith(reading)
    page.check("[value=all]")
    points = page.get_attribute("#history .home polyline", "points").split()
    assert len(points) == tracking.history().filter(team="KC").height

    page.click("#afc [data-column=wins]")
    wins = [float(text.split()[0]) for text in page.texts("#afc td.wins")]
    assert wins == sorted(wins, reverse=True)
    page.click("#afc [data-team=NE]")
    assert (page.matchup(), page.evaluate("document.activeElement.id")) == (
        ("NE", "KC"),
        "explorer",
    )


def test_results_show_the_score_and_a_bad_miss_looks_different(open_page, report, tracking):
    page = open_page(report)
    page.click("#last-week summary")
    week = tracking.forecast(football.Week(2102, 12)).to_frame()
    week = week.join(tracking.games.select("game_id", "home_score", "away_score"), "game_id")
    colours = {}
    for game in week.iter_rows(named=True):
        card, scores = f'[data-game="{game["game_id"]}"]', (game["home_score"], game["away_score"])
        assert page.text(f"{card} .played td > span:not(.spoken)") == "{}\u2013{}".format(
            *sorted(scores, reverse=True)
        )
        inside = game["margin_low"] <= scores[0] - scores[1] <= game["margin_high"]
        assert ("inside" in page.text(f"{card} .miss")) == inside
        colours[inside] = page.locator(f"{card} .miss").evaluate("(e) => getComputedStyle(e).color")
    assert colours[True] != colours[False]


def test_paper_gets_everything(open_page, report):
    page = open_page(report)
    page.emulate_media(media="print", color_scheme="dark")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.overflowing() == []
    assert page.evaluate("""all("main *").every((each) => {
        const {position, maxHeight} = getComputedStyle(each);
        return !each.checkVisibility() || (position !== "sticky" && maxHeight === "none");
    })""")
    assert page.locator("#last-week .played:visible").count() == 16
    assert page.evaluate("getComputedStyle(all('.bar i')[0]).printColorAdjust") == "exact"
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "light"
    chart, lines = (page.locator(each).bounding_box() for each in ("#history", "#history g.home"))
    assert lines["x"] + lines["width"] <= chart["x"] + chart["width"] <= A4_WIDTH


@pytest.mark.parametrize(("option", "week", "lines"), [("--week", 6, 16), ("--through-week", 5, 0)])
def test_a_replay_sees_nothing_later(command, games, option, week, lines):
    later = (c("season") == 2102) | (c("week") > 5)
    spoiled = games.with_columns(
        home_score=c("home_score") + 3 * later,
        spread_line=c("spread_line") + (later & (c("week") != week)),
    )
    pages = [
        command(each, "--season", 2101, option, week)[1].read_text("utf-8")
        for each in (games, spoiled)
    ]
    assert pages[0] == pages[1]
    assert pages[0].split('<section id="odds"')[0].count('class="market"') == lines


def test_the_markets_prices_are_not_called_ours(games, tmp_path):
    write_report(games, football.track(games, market=True), tmp_path / "report.html", runs=10)
    cards = (tmp_path / "report.html").read_text("utf-8").split('<section id="odds"')[0]
    assert (cards.count(">Fair<"), cards.count(">Ours<")) == (16, 0)


def test_a_league_that_has_not_started_has_no_record_and_no_best_team(open_report, games):
    page = open_report(games, "--season", 2101, "--week", 1)
    assert (page.locator("#games article").count(), page.locator("#record").count()) == (16, 0)
    assert not {"Best rated", "Biggest riser"} & set(page.texts("#headlines dt"))


def test_any_league_gets_win_totals_and_its_names_stay_text(open_report):
    names = ["<script>", '"><img src=x onerror=boom()>', "__proto__", "Café " + "long" * 20]
    pairs = [(0, 1), (2, 3), (0, 2), (1, 3), (3, 0), (2, 1)] * 2
    games = pl.DataFrame(
        {
            "season": 1,
            "week": [at // 2 + 1 for at in range(12)],
            "home_team": [names[home] for home, _ in pairs],
            "away_team": [names[away] for _, away in pairs],
            "home_score": [21, 17, 30, 10, 14, 24, 20, 7, 13, None, None, None],
            "away_score": [14, 17, 3, 27, 31, 23, 6, 9, 10, None, None, None],
            "home_qb_name": "<img src=y>",
        }
    )
    page = open_report(games, "--title", "<u>Ours</u>")
    assert page.text("#odds h2") == "Win totals"
    assert sorted(page.texts(".odds tbody th")) == sorted(names)
    assert [page.locator(f"#games {each}").count() for each in ("article", ".played")] == [2, 1]
    assert (page.locator("script").count(), page.locator("img, u").count()) == (2, 0)
    assert_cards_open_their_games(page, "#games article")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--week", 40], "no games in week 40"),
        (["--week", 15], "still to come"),
        (["--week", 3, "--through-week", 2], "not both"),
        (["--season", 1990], "no season 1990"),
        (["--runs", 0], "number of runs"),
        (["--out", "games.csv"], ".html"),
    ],
)
def test_bad_options_get_one_message_and_no_page(command, games, options, message):
    result, page = command(games, *options)
    assert (result.status, page.exists()) == (2, False)
    assert message in result.err


def test_a_weeks_change_is_split_between_results_and_starters(open_report, real_games):
    def nets(page):
        shown = by_team(page, "#ratings", ".lead")
        return {team: float(net.split()[0]) for team, net in shown.items()}

    before = nets(open_report(real_games, "--week", 9))
    page = open_report(real_games, "--week", 10)
    changes = {team: float(text) for team, text in by_team(page, "#ratings", ".change").items()}
    moved = {team: net - before[team] for team, net in nets(page).items()}
    starters = by_team(page, "#ratings", ".starter")
    totals = {team: change + float(starters[team] or 0) for team, change in changes.items()}
    assert totals == pytest.approx(moved, abs=0.201) and changes["DAL"] < 0
    assert float(starters["GB"]) > 2 and starters["KC"] == ""  # Rodgers was back.
    riser = page.texts("#headlines dd")[-1].split()
    assert float(riser[1]) == changes[riser[0]] == max(changes.values())
    line = page.evaluate("new Map(data.history.teams).get('DAL').slice(-2).map(([net]) => net)")
    assert line == [before["DAL"], nets(page)["DAL"]]


def test_a_weeks_change_agrees_with_a_page_built_before_the_starters_were_named(
    open_report, real_games
):
    """Rodgers missed week 9, which the page after week 8 could not know."""
    page = open_report(real_games, "--through-week", 8)
    before = float(by_team(page, "#ratings", ".lead")["GB"].split()[0])
    page = open_report(real_games, "--week", 10)
    now = float(by_team(page, "#ratings", ".lead")["GB"].split()[0])
    change = float(by_team(page, "#ratings", ".change")["GB"])
    # Neither his return, worth over 2 points, nor what his backup showed is any part of it.
    assert change < 0 and change == pytest.approx(now - before, abs=0.151)


def test_a_cards_starters_and_cover_chances_are_the_commands(
    open_report, real_games, run, tmp_path
):
    page = open_report(real_games, "--week", 10)
    options = ["--schedule", tmp_path / "games.csv", "--week", 10, "--format", "csv"]
    week = pl.read_csv(io.StringIO(run("football", "forecast", *options).out))
    for game in week.iter_rows(named=True):
        starters = page.texts(f'[data-game="{game["game_id"]}"] .side .muted')
        assert starters == [game["away_quarterback"], game["home_quarterback"]]
        page.paste(f"#game={game['game_id']}")
        shown = [page.number("#home-covers"), page.number("#over")]
        expected = [game["home_cover_probability"], game["over_probability"]]
        assert shown == pytest.approx(expected, abs=0.001), game["game_id"]


def test_the_last_week_has_clinches_and_cards_that_open_their_own_games(open_report, real_games):
    page = open_report(real_games, "--week", 18)
    assert_cards_open_their_games(page, "#games article:nth-child(3n)")
    assert "top seed" in page.text("#nfc th:has([data-team=GB])")
    assert "out of the playoffs" in page.text("#afc th:has([data-team=JAX])")
    assert page.locator("#afc th:has([data-team=PIT]) .mark").count() == 0


def test_after_the_regular_season_come_seeds_a_bracket_and_the_next_round(
    open_page, real_games, tmp_path
):
    schedule = football.read_schedule(real_games).through(2021, 18)
    write_report(schedule, football.track(schedule), tmp_path / "report.html", runs=RUNS)
    page = open_page(tmp_path / "report.html")
    assert page.text("h1") == "Wild-card round, 2021"
    real = real_games.filter(season=2021, week=19).select("away_team", "home_team").rows()
    shown = page.texts("#bracket b")
    assert set(zip(shown[::2], shown[1::2], strict=True)) == set(real)
    assert page.locator("#games article").count() == 6 and "GB" in page.text("#bracket p.muted")
    order = page.texts("#afc [data-team]")
    assert order[:7] == ["TEN", "KC", "BUF", "CIN", "LV", "NE", "PIT"]
    ties = football.standings(schedule).tiebreaks
    order += page.texts("#nfc [data-team]")
    assert all(min(map(order.index, tie.kept)) < min(map(order.index, tie.dropped)) for tie in ties)


def test_the_final_cannot_be_tied_and_only_its_teams_can_rise(open_report, real_games):
    page = open_report(real_games, "--through-week", 21)
    assert page.text("h1") == "The final, 2021"
    assert_cards_open_their_games(page, "#games article")
    assert set(page.matchup()) == {"CIN", "LA"}
    assert page.is_hidden("#tie") and page.is_checked("#neutral")
    assert page.texts("#headlines dd")[-1].split()[0] in {"CIN", "LA"}


def test_a_finished_season_shows_how_it_ended(open_report, real_games):
    page = open_report(real_games)
    assert page.text("h1") == "After the last game of 2021"
    assert page.texts("#headlines dd")[1] == "LA" and "LA 23\u201320" in page.text("#games")
    assert page.texts("#draft [data-team]")[:5] == ["JAX", "DET", "HOU", "NYJ", "NYG"]


def test_postponed_and_cancelled_games_are_shown_as_such(open_report, real_games):
    postponed, cancelled = (c("game_id") == name for name in ("2021_08_NE_LAC", "2021_07_DET_LA"))
    games = real_games.filter(season=2021, game_type="REG").with_columns(
        pl.when(~postponed & ~cancelled).then(c("home_score", "away_score", "result", "total")),
        gameday=pl.when(postponed).then(pl.lit("2022-01-12")).otherwise("gameday"),
    )
    page = open_report(games, "--week", 12)
    assert page.texts("#games h2") == ["This week's games", "Postponed"]
    assert page.texts("#games .heading p")[-1] == "from Week 8, 2021"
    assert set(page.texts("#swings-next .swing small:first-child")) == {"Week 12"}
    assert re.search(r"DET.*LA", " ".join(page.texts("#notes li:has-text('cancelled')")))

    page = open_report(games)
    assert page.text("h1") == "Postponed games of 2021"
    assert page.locator("#games article").first.get_attribute("data-game") == "2021_08_NE_LAC"
    assert page.texts(".swing small:first-child") == ["Postponed from week 8"]


def test_college_shows_the_top_division_by_conference(open_report, data):
    lines = data / "college/lines-2018.csv"
    page = open_report(data / "college/games-2018.csv", "--week", 1, "--lines", lines)
    assert "total_line" in page.text("#notes") and str(data) not in page.content()
    assert len(page.texts("#ratings tbody th")) == len(page.texts("#wins tbody th")) == 130
    assert {"Bowl eligible", "Conference"} < set(page.texts("#wins thead th"))
    assert page.locator("#swings-next .swing:visible").count() == 5
    page.select_option("#teams [name=conference]", "SEC")
    sec = set(page.texts("#ratings tr:visible [data-team]"))
    swings = [
        swing.locator("b").all_text_contents() for swing in page.locator(".swing:visible").all()
    ]
    assert len(swings) == 10 and all(sec & set(teams) for teams in swings)
    assert page.input_value("#follow") in sec and page.input_value("#against") in sec
    assert page.locator("#history > svg > polyline").count() == 14
    assert page.texts(".headlines:visible dt")[:2] == [
        "SEC favourite",
        "Best title chance in the SEC",
    ]
    assert page.locator("#wins tbody tr:visible").count() == len(sec) == 14
    assert "at Georgia" in page.texts("#games article:visible b")
    assert_cards_open_their_games(
        page, "#games article:has-text('Austin Peay')"
    )  # from a lower one
    assert page.is_hidden("#tie")


@pytest.fixture(scope="module")
def college_report(data, folder):
    """The page before a week of 2024, or with None after the season, and the same odds."""
    games = football.read_schedule(
        data / "recent-college/college-games-2024.csv",
        lines=data / "recent-college/college-lines-2024.csv",
    )

    @cache
    def college_report(week):
        schedule = games if week is None else games.before(2024, week)
        tracking = football.track(schedule)
        write_report(schedule, tracking, folder / f"college-{week}.html", runs=RUNS)
        return folder / f"college-{week}.html", play_out(schedule, tracking.outlook(), runs=RUNS)

    return college_report


def test_college_shows_playoff_odds_title_races_and_the_likeliest_field(open_page, college_report):
    path, odds = college_report(13)
    page = open_page(path)
    text = odds.chances_as_text()
    assert by_team(page, "#wins", ".playoffs") == dict(text["team", "playoffs"].rows())
    titles = by_team(page, "#races", ".conference_title")
    assert page.locator(".race").count() == 9
    assert titles.items() <= set(text["team", "conference_title"].rows())
    assert set(page.texts("#bracket .bracket > :not(#next-in-line) b")) == set(odds.field)

    assert page.texts("#games h2") == ["The games that matter most", "Also this week"]
    leading = page.locator("#games .group").first.locator("article").all()
    assert [card.get_attribute("data-game") for card in leading] == (
        odds.swings.filter(week=13)["game_id"].head(8).to_list()
    )
    biggest = odds.swings.filter(week=13).sort("importance").row(-1, named=True)
    stake = page.text("#headlines div:has-text('Most at stake') dd")
    assert stake.startswith(f"{biggest['away_team']} and {biggest['home_team']}")


def test_a_finished_college_season_shows_how_it_ended(open_page, college_report):
    page = open_page(college_report(None)[0], "#conference=SEC")
    assert page.text("#odds h2") == "How the season ended" and "simulated" not in page.text("#odds")
    assert page.texts("#bracket .won b")[-1] == "Ohio State" and not page.texts("#wins .wins")
    assert page.texts(".headlines:visible dd")[1] == "Georgia"
    assert page.text("#games h2") == "The final, 2024"
    assert page.locator("#games article:visible").count() == 0 and page.is_visible("#games .none")


@pytest.mark.parametrize("army_and_navy", [True, False])
def test_title_games_get_cards_though_no_pairings_are_listed(open_report, data, army_and_navy):
    games = pl.read_csv(data / "recent-college/college-games-2024.csv", infer_schema=False)
    if not army_and_navy:
        games = games.remove(home_team="Army", away_team="Navy")
    page = open_report(games, "--through-week", 14)
    assert page.text("h1") == "Conference title games, 2024"
    assert page.locator("#games article").count() == page.locator("#odds .race").count() == 9
    assert "follow from the standings" in page.text("#games")
    assert page.texts("[data-game='2024_15_Georgia_Texas'] b") == ["Georgia", "vs Texas"]
    assert page.texts("[data-game='2024_15_UNLV_Boise State'] b") == ["UNLV", "at Boise State"]
    assert page.texts(".race:has(h4:text-is('SEC')) [data-team]") == ["Texas", "Georgia"]
    assert "Most at stake" not in page.texts("#headlines dt")


def test_listed_title_games_get_cards(open_page, college_report):
    page = open_page(college_report(15)[0])
    assert page.text("h1") == "Week 15, 2024"
    assert page.locator("#games article").count() == page.locator("#odds .race").count() == 9


def test_the_playoffs_games_come_before_the_bowls(open_page, college_report):
    page = open_page(college_report(17)[0])
    assert page.texts("#games h2") == ["Playoff games", "Also this week"]
    assert page.locator("#games .group").first.locator("article").count() == 4


def test_a_page_for_one_conference_speaks_only_for_it(open_report, real_games):
    page = open_report(real_games, "--conference", "afc")
    assert page.texts("#headlines dt") == ["Best rated in the AFC"]  # The NFC won the final.
    page = open_report(real_games, "--conference", "afc", "--week", 18)
    assert "Best title chance in the AFC" in page.texts("#headlines dt")
    page.paste("#conference=NFC")
    assert "no such filter" in page.text("#problem-text")


def test_a_big_game_names_the_other_team_that_hangs_on_it(open_report, real_games):
    page = open_report(real_games, "--week", 18)
    assert page.texts(".swing:has(b:text-is('LA')) .if-lost")[1] == "yes"  # as in its table
    assert re.match(r"NO has <1% if SF wins", page.text(".swing:has(b:text-is('LA')) .other"))


@pytest.mark.parametrize("week", [13, None])
def test_long_names_stay_whole_and_a_cards_rows_line_up(open_page, college_report, week):
    page = open_page(college_report(week)[0])
    for width in (320, 390, A4_WIDTH, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.overflowing() == [] and page.broken_words() == [], width
        card = page.locator("#games article:has(.market)").first
        ours = card.locator(".ours td").first.bounding_box()
        market = card.locator(".market td").first.bounding_box()
        assert (market["x"], market["width"]) == (ours["x"], ours["width"])


def test_long_tables_can_repeat_their_headings_on_paper(open_page, college_report):
    """Chromium repeats a table's header group on each page, but leaves out any button's box."""
    page = open_page(college_report(13)[0])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    displays = page.evaluate("""all(":is(#wins, #ratings) :is(thead, thead button)")
        .map((each) => getComputedStyle(each).display)""")
    assert set(displays) == {"table-header-group", "contents"}
