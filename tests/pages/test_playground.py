import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import NearestNeighbors

from playfit.aim import Gate, GaussianProcess, Knn, Plane, Recommender, compare, read_shots
from playfit.aim.aimer.advice import _comparison
from playfit.aim.practice import playfield
from playfit.metrics import rmse
from playfit.pages.playground import MAKE_COUNTS, log_playground

PUBLISHED = Path(__file__).parents[2] / "docs/predictor_playground.html"
SAMPLE = playfield.simulate_makes(MAKE_COUNTS[-1], seed=0)
NODES = "Array.from(scene.sd, (_, node) => inputsAt(hoopAt(node)))"
READ_EVERYWHERE = """([selectors, every]) => Array.from(scene.sd, (_, node) => node)
  .filter((node) => node % every === 0)
  .map((node) => {
    address.preview(placed(node));
    return selectors.map((each) => all(each)[0]).map((e) => e.value ?? e.textContent);
  })"""


def hoop(page):
    return [float(value) for value in page.evaluate("all('.position input').map((e) => e.value)")]


def point_at(page, across, down):
    box = page.locator("#map").bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])


@pytest.fixture
def open_log(open_page, tmp_path):
    def open_log(columns, **options):
        *inputs, target = columns
        log = read_shots(pl.DataFrame(columns), inputs=inputs, target=target)
        (tmp_path / "log.html").write_text(log_playground(log, **options), encoding="utf-8")
        return open_page(tmp_path / "log.html"), log

    return open_log


def test_the_published_page_is_small_and_current(playground):
    def without_numbers(path):
        return [line for line in path.read_text("utf-8").splitlines() if 'id="data"' not in line]

    assert PUBLISHED.stat().st_size < 2_000_000
    assert without_numbers(PUBLISHED) == without_numbers(playground), (
        "run: playfit aim playground --out docs/predictor_playground.html"
    )


def test_all_three_answers_are_the_librarys(open_page, playground):
    page = open_page(playground)
    nodes = np.array(page.evaluate(NODES))
    for k, noise, makes, place in [
        (1, 0, 15, [425, 680]),
        (4, 10, 100, [450, 625]),
        (10, 20, 250, [325, 790]),
    ]:
        page.paste(f"#k={k}&noise={noise}&makes={makes}&y={place[0]}&x={place[1]}")
        X, y = SAMPLE.X[:makes], SAMPLE.targets(noise)[:makes]
        truth = playfield.true_height(np.array([place]))[0]
        models = {"knn": Knn(k), "plane": Plane(), "gp": GaussianProcess()}
        for name, model in models.items():
            predicted = model.fit(X, y).predict([place])[0]
            error = rmse(model.predict(nodes) - playfield.true_height(nodes))
            shown = [page.number(f"#{part}-{name}") for part in ("at", "error", "rmse")]
            assert shown == pytest.approx([predicted, predicted - truth, error], abs=0.08)
        decision = Gate(models["gp"]).decide([place])
        shown = [page.number(f"#at-{part}") for part in ("true", "sd", "shot-sd")]
        assert shown == pytest.approx([truth, decision.sd[0], decision.shot_sd[0]], abs=0.08)
        assert page.evaluate("[...scene.fires]") == Gate(models["gp"]).fires(nodes).tolist()
        assert (page.text("#verdict") == "Fire") == decision.fire[0]


def test_the_neighbours_are_the_nearest_makes_and_add_up_to_the_answer(open_page, playground):
    page = open_page(playground, "#y=470&x=600")
    page.fill("#k", "4")  # which also chooses the predictor that K belongs to
    (distances,), (nearest,) = NearestNeighbors().fit(SAMPLE.X[:40]).kneighbors([[470, 600]], 5)
    heights, weights = SAMPLE.targets(5)[nearest], (1 / distances) / (1 / distances).sum()
    table = np.array([float(cell.rstrip("%")) for cell in page.texts("#neighbours td")])
    expected = np.column_stack([heights, distances, 100 * weights, weights * heights])
    np.testing.assert_allclose(table.reshape(5, 4), expected, atol=0.1)
    assert page.number("#neighbours-sum") == pytest.approx(weights @ heights, abs=0.051)

    rings = page.evaluate("""all("#hoop .neighbour circle.line").map(({cy, cx}) =>
        [cy.baseVal.value / frame.height, cx.baseVal.value / frame.width])""")
    places = (SAMPLE.X[nearest] - playfield.LOW) / (playfield.HIGH - playfield.LOW)
    np.testing.assert_allclose(rings, places, atol=1e-4)


def test_ties_repeats_and_exact_matches_count_as_in_python(open_log):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 6, (2, 40)) / 10
    page, log = open_log({"a": a, "b": b, "c": rng.normal(size=40)})
    places = (np.indices((11, 11)).reshape(2, -1).T / 20).tolist()
    for k in (1, 3, 7):
        found = page.evaluate(
            """([places, k]) => places.map(([y, x]) =>
                answersAt(scene, {x, y}, neighboursOf(scene.makes, {x, y}, k)).knn)""",
            [places, k],
        )
        np.testing.assert_allclose(found, Knn(k).fit(log.X, log.y).predict(places), atol=1e-9)


def test_the_hoop_follows_the_mouse_until_it_is_pinned_or_typed(open_page, playground):
    page = open_page(playground)
    point_at(page, 0.5, 0.2)
    assert hoop(page) == [350, 680]
    page.mouse.down()
    page.mouse.up()
    point_at(page, 0.9, 0.9)
    page.click("#noise")
    assert (hoop(page), page.get_attribute("#pin", "aria-pressed")) == ([350, 680], "true")

    page.fill("#x", "715")
    page.reload()
    assert hoop(page) == [350, 715]
    page.fill("#y", "9000")
    page.press("#y", "Enter")
    assert (hoop(page), "300 to 550" in page.inner_text("#problem")) == ([350, 715], True)
    page.click("#pin")
    point_at(page, 0.5, 0.8)
    assert hoop(page) == [500, 680]


def test_views_the_threshold_and_the_switches_change_the_picture(open_page, playground):
    page = open_page(playground)

    def picture(canvas):
        return page.evaluate(f"byId('{canvas}').toDataURL()")

    seen = set()
    for view in ("truth", "error", "sd", "prediction"):
        page.check(f"[value={view}]")
        seen |= {picture("heat"), page.get_attribute("#colour-bar", "style")}
        assert page.is_disabled("[value=plane]") == (view in {"truth", "sd"})
    assert len(seen) == 4 + 3
    usual = page.text("#gate-summary")
    page.fill("#limit", "0")
    assert ("fires on 0%" in page.text("#gate-summary"), page.text("#verdict")) == (True, "Hold")
    page.click("#default-gate")
    assert page.text("#gate-summary") == usual and page.get_attribute("#held", "d")
    page.uncheck("[name=hatch]")
    assert not page.get_attribute("#held", "d")
    dots = picture("dots")
    page.uncheck("[name=dots]")
    assert picture("dots") != dots


def test_it_works_by_keyboard(open_page, playground):
    page = open_page(playground)
    down, across = hoop(page)
    for key in ["Tab", "ArrowRight", "Tab", "ArrowDown", "Shift+ArrowLeft"]:
        page.keyboard.press(key)
    assert (page.is_checked("[value=truth]"), hoop(page)) == (True, [down + 5, across - 25])
    assert f"Gaussian process {page.text('#at-gp')}" in page.text("[role=status]")
    page.keyboard.press("Escape")
    assert hoop(page) == [down, across]
    page.press("#k", "End")
    assert page.text("#k-value") == "10"


def test_on_a_phone_the_answers_are_in_sight_from_the_map_and_every_slider(open_page, playground):
    page = open_page(playground, phone=True)
    assert page.locator("#how").bounding_box()["y"] < page.locator("#map").bounding_box()["y"]
    assert page.texts("#map-legend li:visible") == ["the hoop", "makes", "holds fire", "neighbours"]
    assert {"Neighbours", "Plane", "Truth"} < set(page.texts("#section-legend li:visible"))
    page.tap("#map")
    assert hoop(page) == [425, 680]
    page.swipe("#map", 4, -80)
    assert hoop(page) == [425, 680] and page.evaluate("scrollY") > 0

    for control, block in [("map", "start"), ("k", "end"), ("limit", "end")]:
        page.evaluate(f"byId('{control}').scrollIntoView({{block: '{block}'}})")
        assert page.evaluate("""all(".predictors label, #verdict").every((each) => {
            const {left, right, bottom} = each.getBoundingClientRect();
            return each.contains(document.elementFromPoint((left + right) / 2, bottom - 5));
        })""")


def assert_agrees_with_predict(page, run, log, folder):
    names = ["#y", "#x", "#verdict", "#reason", "#at-best-0", "#at-chance"]
    shown = pl.DataFrame(page.evaluate(READ_EVERYWHERE, [names, 7]), names, orient="row")
    shown.select(hoop_y="#y", hoop_x="#x").write_csv(folder / "queries.csv")
    result = run("aim", "predict", log, "--queries", folder / "queries.csv", "--format", "csv")
    answers = pl.read_csv(io.StringIO(result.out))
    assert 0 < answers["fire"].mean() < 1
    assert (shown["#verdict"] == "Fire").to_list() == answers["fire"].to_list()
    assert shown["#reason"].to_list() == answers["reason"].to_list()
    np.testing.assert_allclose(shown["#at-best-0"].cast(float), answers["platform_y"], atol=0.06)
    chances = shown["#at-chance"].str.strip_chars("%").cast(float) / 100
    np.testing.assert_allclose(chances, answers["make_probability"], atol=0.0051)


def test_a_log_with_misses_agrees_with_aim_predict(open_page, run, shots_file, shots_playground):
    page = open_page(shots_playground)
    assert_agrees_with_predict(page, run, shots_file, shots_file.parent)
    makes = read_shots(shots_file).clean_makes()
    held_out = compare(makes.X, makes.y).rmse("plane").value
    assert page.number("#rmse-plane") == pytest.approx(held_out, abs=0.06)
    assert page.locator("[value=truth]").count() == 0 and page.is_hidden("#noise")

    page.fill("#makes", "2")
    seen = int(page.text("#makes-value"))
    later = Plane().fit(makes.X[:seen], makes.y[:seen]).predict(makes.X[seen:]) - makes.y[seen:]
    assert page.number("#rmse-plane") == pytest.approx(rmse(later), abs=0.06)
    assert page.text("#verdict").startswith("Gate")  # only the whole log's advice is "Fire"
    page.check("[value=chance]")
    assert all(page.is_disabled(each) for each in ("#k", "#makes", "#limit", "[value=knn]"))
    assert page.text("#verdict") in {"Fire", "Hold"}


def test_the_real_bots_page_agrees_with_aim_predict_wherever_one_types(
    open_page, run, data, tmp_path
):
    log = data / "aim/hoops-shots.csv"
    assert run("aim", "playground", log, "--out", tmp_path / "bot.html").status == 0
    page = open_page(tmp_path / "bot.html")
    assert_agrees_with_predict(page, run, log, tmp_path)
    logged = read_shots(log).X[7].tolist()
    shown = []
    for place in (logged, [322, 591], [401.5, 703.25]):
        for box, value in zip(("#y", "#x"), place, strict=True):
            page.fill(box, f"{value:g}")
            page.press(box, "Enter")
        shown.append([*hoop(page), page.number("#at-best-0"), page.text("#verdict") == "Fire"])
    assert shown[0][:2] == logged and shown[2][:2] != [401.5, 703.25]
    shown = np.array(shown)
    answer = Recommender(read_shots(log, controls=None)).recommend(shown[:, :2])
    np.testing.assert_allclose(shown[:, 2], answer.settings["platform_y"], atol=0.06)
    np.testing.assert_array_equal(shown[:, 3], answer.fire)


def test_it_never_shows_a_neighbours_answer_for_the_place_in_the_boxes(open_page, playground):
    page = open_page(playground, "#y=452&x=623.5")
    assert hoop(page) == [450, 625] and "nearest" in page.text("#moved")
    page.fill("#x", "701")
    assert page.text("#verdict") == page.text("#at-gp") == "\u2013"
    page.click("h1")
    assert (hoop(page), page.text("#verdict")) == ([450, 700], "Fire")
    page.paste("#y=399&x=651")
    page.settle()
    assert hoop(page) == [400, 650]


def test_raising_the_limit_never_turns_fire_into_hold(open_page, shots_playground):
    page = open_page(shots_playground)
    assert (page.text("#limit-value"), page.text("#verdict")) == ("no limit", "Fire")
    page.press("#limit", "Home")
    assert page.text("#verdict") == "Hold" and "above the limit" in page.text("#reason")
    firing = []
    for _ in range(8):
        page.press("#limit", "PageUp")
        firing.append(page.evaluate("sum(scene.fires)"))
    assert firing == sorted(firing) and page.text("#verdict") == "Fire"


def test_each_notch_of_the_limit_reads_as_what_it_is(open_log):
    distance = np.linspace(2, 7, 40)
    page, _ = open_log({"distance": distance, "rpm": 800 * distance + np.sin(99 * distance)})
    page.press("#limit", "Home")
    for _ in range(3):
        page.press("#limit", "ArrowRight")
        limit = float(page.input_value("#limit"))
        assert 0 < limit < 1 and page.number("#limit-value") == pytest.approx(limit, rel=0.005)


def test_a_chance_that_rounds_to_the_one_wanted_is_called_just_below_it():
    """The page shows the Aimer's reasons word for word, and few positions have such a chance."""
    assert _comparison(0.497, 0.5) == "50% chance of a make, just below the 50% wanted"
    assert _comparison(0.49, 0.5) == "49% chance of a make, below the 50% wanted"


def test_wild_rows_are_named_and_leave_the_map_as_it_was(open_log):
    random = np.random.default_rng(0)
    distance, angle = random.uniform([[2], [-30]], [[7], [30]], (2, 40))
    rpm = 2000 + 400 * distance + angle**2 / 2 + 20 * random.normal(size=40)
    distance[5] = 999
    rpm[9] = 65_535
    page, _ = open_log({"distance": distance, "angle": angle, "rpm": rpm})
    page.paste("#y=4.5&x=0")
    assert (hoop(page), page.text("#verdict")) == ([4.5, 0], "Fire")
    assert page.number("#at-best-0") == pytest.approx(3800, abs=40)
    assert page.evaluate("targetRange[1]") < 6_000 and page.evaluate("down.at(-1)") < 10
    assert "rpm 65535" in page.text("#log-notes") and "distance 999" in page.text("#log-notes")
    assert page.is_visible("#aside-legend") and page.get_attribute("#marks .aside", "d")


def test_it_says_which_direction_and_which_branch_it_keeps_to(open_page, tmp_path):
    distance = np.linspace(2, 6, 81)
    angle = np.where(np.arange(81) % 2, 60 - distance, 30 + distance) + np.sin(99 * distance)
    frame = pl.DataFrame({"distance": distance, "angle": angle, "direction": "up"})
    page = log_playground(read_shots(frame, inputs=["distance"], target="angle"))
    (tmp_path / "log.html").write_text(page, encoding="utf-8")
    notes = open_page(tmp_path / "log.html").text("#log-notes")
    assert "direction up" in notes and "band with 41 of the 81" in notes


def test_the_neighbours_are_marked_from_the_start_and_their_weights_add_up(open_page, playground):
    page = open_page(playground)
    assert page.locator("#hoop .neighbour").count() == 3
    assert "Choose one" in page.text("#hoop-card h2")
    page.fill("#k", "7")
    for weights in page.evaluate("""[0, 99, 555, 777, 1234, 2000].map((node) => {
        address.preview(placed(node));
        return all("#neighbours td:nth-child(4)").map((cell) => parseFloat(cell.textContent));
    })"""):
        assert sum(weights) == pytest.approx(100)


def test_pin_keeps_the_place_that_the_mouse_was_last_over(open_page, playground):
    page = open_page(playground)
    point_at(page, 0.5, 0.2)
    page.click("#pin")
    page.reload()
    assert hoop(page) == [350, 680]


def test_pin_never_throws_away_a_typed_place(open_page, playground):
    page = open_page(playground)
    page.fill("#x", "750")
    page.click("#pin")
    assert hoop(page)[1] == 750


def test_on_a_phone_a_tap_is_answered_in_sight_and_a_scroll_moves_no_slider(open_page, playground):
    page = open_page(playground, phone=True)
    page.tap("#map")
    assert page.text("#glance") == f"425, 680: {page.text('#at-gp')} Fire"
    assert 0 < page.locator("#glance").bounding_box()["y"] < 700
    page.swipe("#k", 2, -80)
    assert (page.text("#k-value"), page.input_value("#k")) == ("3", "2")
    page.tap("#k")
    assert page.text("#k-value") != "3"


def test_a_constant_target_is_written_without_a_tail_of_zeros(open_log):
    page, _ = open_log({"a": [1.0, 2.0, 3.5], "b": [470.0] * 3})
    assert page.text("#at-gp") == page.text("#at-best-0") == "470.0"


def test_options_for_a_log_need_a_log(run, tmp_path):
    result = run("aim", "playground", "--target", "rpm", "--out", tmp_path / "page.html")
    assert (result.status, "Without a log" in result.err) == (2, True)


def test_with_one_input_the_ring_stays_on_the_map_at_the_place_shown(open_log):
    distance = np.linspace(3.39, 7.2, 9)
    page, log = open_log({"distance": distance, "rpm": 900 * distance + 30 * np.sin(3 * distance)})
    for name, model in {"knn": Knn(), "plane": Plane(), "gp": GaussianProcess()}.items():
        page.check(f"[value={name}]")
        shown = np.array(page.evaluate(READ_EVERYWHERE, [["#x", f"#at-{name}"], 23]), float)
        expected = model.fit(log.X, log.y).predict(shown[:, :1])
        np.testing.assert_allclose(shown[:, 1], expected, atol=0.6)
        for across in (0.002, 0.998):
            point_at(page, across, 0.5)
            ring, area = (page.locator(each).bounding_box() for each in ("#ring", "#map"))
            assert area["y"] < ring["y"] + ring["height"] / 2 < area["y"] + area["height"]


def test_further_inputs_are_held_in_the_open_at_values_that_a_make_has(open_log):
    rng = np.random.default_rng(0)
    a, b, y = rng.random((3, 8))
    columns = {"</script><img src=x>": a, "b": b, "<i>gear": [1, 5] * 4, "<b>y": y}
    for at, gear in [([], 1), (["<i>gear=5"], 5)]:
        page, log = open_log(columns, at=at)
        assert page.text("#held-at") == f"The map holds <i>gear at {gear}."
        expected = Knn().fit(log.X, log.y).predict([[*hoop(page), gear]])[0]
        assert page.number("#at-knn") == pytest.approx(expected, abs=2e-3)
    assert page.locator("img, i").count() == 0


@pytest.mark.parametrize("lie", ["fairway", "<b>rough"])
def test_a_log_with_names_is_mapped_for_the_names_asked_for(open_page, tmp_path, lie):
    random = np.random.default_rng(0)
    lies = random.choice(["fairway", "<b>rough"], 80)
    clubs = random.choice(["iron", "wood"], 80)
    power = random.uniform(0.5, 1, 80)
    miss = random.normal(0, 5, 80)
    carry = np.where(clubs == "iron", 100, 170) * np.where(lies == "fairway", 1, 0.8) * power
    shots = {"lie": lies, "distance": carry - miss, "club": clubs, "power": power, "off": miss}
    frame = pl.DataFrame(shots | {"made": np.abs(miss) < 5})
    log = read_shots(frame, inputs=["lie", "distance"], target=["club", "power"], miss="off")
    (tmp_path / "log.html").write_text(log_playground(log, at=[f"lie={lie}"]), encoding="utf-8")
    page = open_page(tmp_path / "log.html")
    assert f"lie {lie}" in " ".join(page.text("#held-names").split())
    names = ["#x", "#at-best-0", "#at-best-1", "#verdict"]
    distances, club, best, verdict = np.transpose(page.evaluate(READ_EVERYWHERE, [names, 29]))
    answer = Recommender(log).recommend(
        {"lie": [lie] * len(club), "distance": distances.astype(float)}
    )
    assert club.tolist() == answer.settings["club"].tolist()
    np.testing.assert_allclose(best.astype(float), answer.settings["power"], atol=1e-3)
    np.testing.assert_array_equal(verdict == "Fire", answer.fire)


def test_one_make_is_enough_for_a_page(open_log):
    page, _ = open_log({"a": [1.0], "b": [2.0], "c": [3.0]})
    assert page.number("#at-knn") == 3
    assert "NaN" not in page.inner_html("main")


def test_only_a_further_input_can_be_held(run, shots_file, tmp_path):
    result = run("aim", "playground", shots_file, "--at", "x=7", "--out", tmp_path / "page.html")
    assert (result.status, "past the two" in result.err) == (2, True)
