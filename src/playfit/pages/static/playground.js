// The playground's state and views, and moving the hoop.

const VIEWS = all("[name=view]").map((tab) => tab.value);
const SETTINGS = ["view", "predictor", "k", "noise", "makes", "limit", "hatch", "dots"];

// Scales stay fixed while the controls move, so that colours can be compared.
const targetRange = widened(extent(drawnTruth ?? drawnMakes), 0.05);
const errorRange = [-30, 30];
const sdRange = [
  0,
  truth ? 20 : Math.max(3 * wholeLog.gp[0].maxSd, (targetRange[1] - targetRange[0]) / 1e4),
];

/** With one input the map's height is the target, and has room for every predictor's curve. */
function curvesRange() {
  const drawn = (curve) => [...asDrawn(unpack(curve))];
  const others = wholeLog.linear[0].slice(0, 2).flatMap(drawn);
  return widened(rangeAround([...drawnMakes, ...drawn(wholeLog.gp[0].mean)], others), 0.05);
}
const upRange = oneInput ? curvesRange() : null;

// The chance of a make is learned from the whole log, and by none of the three predictors.
const onChance = ({ view }) => view === "chance";
const counts = data.stages.map(({ makes }) => makes);
// Where the hoop is while it is not pinned: where the mouse last was.
let resting = hoopAt(nearestNode(hoopOf(data.middle)));
const pinBoth = (_, { x, y }) => (oneInput ? {} : { x, y });

address.declare({
  view: field.oneOf(VIEWS),
  predictor: {
    ...field.oneOf(PREDICTORS, "gp"),
    disabled: ({ view }) => view !== "prediction" && view !== "error",
  },
  k: { ...field.oneOf(data.ks, 3), also: () => ({ predictor: "knn" }), disabled: onChance },
  noise: field.oneOf(data.noises, data.start.noise),
  makes: { ...field.oneOf(counts, data.start.makes), disabled: onChance },
  limit: {
    ...field.number([0, Number((1e3 * sdRange[1]).toPrecision(1))], defaultLimit),
    also: () => ({ hatch: null }),
    disabled: onChance,
  },
  hatch: field.flag(() => true),
  dots: field.flag(() => true),
  x: { ...field.number(extent(across), () => resting.x), also: pinBoth },
  ...(oneInput ? {} : { y: { ...field.number(extent(down), () => resting.y), also: pinBoth } }),
});

let scene;
let frame;

function viewOf({ view, predictor }) {
  const inUnits = (title) => (unit ? `${title},${unit}` : title);
  const target = { palette: "target", range: targetRange };
  return {
    prediction: () => ({
      ...target,
      values: scene.drawn[predictor],
      title: inUnits(`Predicted ${drawnName}`),
    }),
    truth: () => ({ ...target, values: drawnTruth, title: inUnits(`True ${drawnName}`) }),
    error: () => ({
      palette: "error",
      range: errorRange,
      values: scene.surfaces[predictor].map((value, node) => value - truth[node]),
      title: inUnits("Predicted \u2212 true"),
    }),
    sd: () => ({
      palette: "sd",
      range: sdRange,
      values: scene.sd,
      title: inUnits("The Gaussian process's sd of the surface"),
    }),
    chance: () => ({
      palette: "chance",
      range: [0, 100],
      values: unpack(data.advice.chance).map((chance) => 100 * chance),
      title: "Chance that the best shot goes in, %",
    }),
  }[view]();
}

function showSettings(state) {
  const texts = {
    k: String(state.k),
    noise: state.noise + unit,
    makes: state.makes.toLocaleString("en"),
    limit: scene.isLimited ? sdText(state.limit) + unit : "no limit",
  };
  for (const [id, words] of Object.entries(texts)) {
    put(`${id}-value`, words);
    byId(id).setAttribute("aria-valuetext", words);
  }
  byId("default-gate").disabled = scene.defaultGate;

  const [gp, plane, ...byK] = scene.stage.scores ?? [];
  const heldOut = { gp, plane, knn: byK[state.k - 1] };
  for (const name of PREDICTORS) {
    const score = truth ? rmseOf(scene.surfaces[name]) : heldOut[name];
    put(`rmse-${name}`, score === undefined ? "unknown" : amount(score));
  }
  const firing = sum(onGrid(scene.fires)) / (rows * columns);
  const there =
    truth && firing && rmseOf(scene.surfaces[state.predictor], (node) => scene.fires[node]);
  put(
    "gate-summary",
    `${scene.gateAlone ? "The gate alone is open" : "It fires"} on ${percent(firing, 0)} of the map`,
    there ? `, where the chosen predictor's RMSE is ${amount(there)}${unit}.` : ".",
    ` Learned shot noise: ${sdText(scene.fit.noiseSd)}${unit}.`,
  );
  put("hatch-meaning", scene.gateAlone ? "gate shut" : "holds fire");
  for (const part of all("[data-in-chance]"))
    part.hidden = (part.dataset.inChance === "1") !== onChance(state);
  byId("aside-legend").hidden = !scene.makes.some(({ aside }) => aside);
}

function showMap(state) {
  frame = mapFrame(upRange);
  drawMap(frame, viewOf(state), {
    margins: state.hatch ? holdMargins(scene) : null,
    makes: state.dots ? scene.makes : [],
    misses: state.dots && onChance(state) ? data.advice.neverMade : [],
  });
}

const redrawSection = chart(byId("section"), (size) => {
  const state = address.state();
  return drawSection(
    size,
    onChance(state) ? chanceSection(state) : surfaceSection(scene, state, state.predictor),
  );
});

function showHoop(state) {
  const neighbours = data.makes.share === 1 ? neighboursOf(scene.makes, state, state.k) : [];
  const best = () => asDrawn(unpack(bestTarget.values));
  const curve = oneInput && onChance(state) ? best() : scene.drawn[state.predictor];
  showAnswers(scene, state, neighbours);
  showVerdict(scene, state);
  if (!isKnown(state)) showNoAnswer();
  showGlance(state);
  announce(state);
  showNeighbours(neighbours);
  drawHoop(frame, state, curve, neighbours);
  redrawSection();
}

const isPinned = () => address.has("x") || address.has("y");
const unpinned = oneInput ? { x: null } : { x: null, y: null };
const placed = (node) => (oneInput ? { x: hoopAt(node).x } : hoopAt(node));
const hoopUnder = (point) => placed(nearestNode(frame.hoopUnder(point)));

// What the reader last typed in each box. Half of a logged position moves to the grid, and this
// lets the other half find it again.
let typed = {};

function moveToKnown() {
  const wanted = { ...address.state(), ...typed };
  const place = placed(nearestKnown(wanted));
  if (String(inputsAt(place)) !== String(inputsAt(address.state()))) address.set(place);
  put("moved", isKnown(wanted) ? "" : "This is the nearest position that the page has answers for.");
}

function forgetTyping() {
  typed = {};
  put("moved");
}

/** A browser moves a slider as soon as a finger lands on it. Undo that if the page then scrolls. */
function ignoreScrolling(slider) {
  let isScrolling = false;
  slider.addEventListener("pointerdown", () => (isScrolling = false));
  slider.addEventListener("keydown", () => (isScrolling = false));
  slider.addEventListener("pointercancel", () => {
    isScrolling = true;
    address.preview({});
  });
  for (const type of ["input", "change"])
    slider.addEventListener(type, (event) => {
      if (!isScrolling) return;
      event.stopPropagation();
      address.preview({});
    });
}

function followKey(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[
    event.key
  ];
  forgetTyping();
  if (event.key === "Escape") address.set(unpinned);
  if (!step) return;
  event.preventDefault();
  const node = nearestNode(address.state());
  const size = event.shiftKey ? 5 : 1;
  const row = clamp(
    Math.floor(node / columns) + (frame.downward ? 1 : -1) * size * step[0],
    0,
    rows - 1,
  );
  address.set(placed(row * columns + clamp((node % columns) + size * step[1], 0, columns - 1)));
}

for (const [id, stops] of Object.entries({ k: data.ks, noise: data.noises, makes: counts })) {
  byId(id).max = stops.length - 1;
  byId(id).closest(".slider").hidden = stops.length < 2;
}
const [, limitStep] = ticks(sdRange, 100);
Object.assign(byId("limit"), { max: sdRange[1], step: limitStep });

address.watch(SETTINGS, (state) => {
  scene = sceneFor(state);
  showSettings(state);
  showMap(state);
});
address.watch([...SETTINGS, "x", "y"], showHoop);
address.watch(null, () => {
  byId("pin").setAttribute("aria-pressed", isPinned());
});

const map = byId("map");
whenResized(map, () => {
  if (map.clientWidth === frame.width && map.clientHeight === frame.height) return;
  showMap(address.state());
  showHoop(address.state());
});
draggable(map, hoopUnder, { hovers: () => !isPinned() });
map.addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse" && !isPinned()) resting = hoopUnder(pointIn(map, event));
});
map.addEventListener("pointerdown", forgetTyping);
map.addEventListener("keydown", followKey);
all("[type=range]").forEach(ignoreScrolling);

// These run after the address has taken in the same event.
const boxes = document.querySelector(".position");
addEventListener("input", ({ target: box }) => {
  if (boxes.contains(box)) typed[box.name] = address.state()[box.name];
});
addEventListener("keyup", ({ target, key }) => {
  if (boxes.contains(target) && key === "Enter") moveToKnown();
});
boxes.addEventListener("focusout", ({ relatedTarget }) => {
  if (relatedTarget?.type !== "number") moveToKnown();
});
for (const type of ["DOMContentLoaded", "hashchange"])
  addEventListener(type, () => {
    forgetTyping();
    moveToKnown();
  });
byId("pin").addEventListener("click", () => {
  resting = address.state();
  address.set(isPinned() ? unpinned : { x: resting.x });
});
byId("default-gate").addEventListener("click", () => {
  address.set({ limit: null });
  byId("limit").focus();
});
