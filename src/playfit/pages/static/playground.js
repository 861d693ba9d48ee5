// The controls, the views and the readout.

const LIMIT_STOPS = 100;
const unit = data.offset ? "\u00a0px" : "";
const shownName = data.offset ? `${data.target} \u2212 ${data.inputs[0]}` : data.target;
const shownTruth = truth && asShown(truth);
const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;

// Scales stay fixed while the controls move, so that colours can be compared.
const lastStage = data.stages.at(-1);
const shownRange = widened(extent(shownTruth ?? shotsOf(lastStage, 0).map((shot) => shot.shown)), 0.05);
const errorRange = [-30, 30];
const sdRange = [0, truth ? 20 : Math.max(3 * lastStage.gp[0].maxSd, (shownRange[1] - shownRange[0]) / 1e4)];
const amount = (value) => figure(value, shownRange);

let cursor = Math.floor(0.4 * rows) * columns + Math.floor(0.6 * columns);
let scene;
let frame;

function currentView() {
  const predictor = chosen("predictor");
  const height = { palette: "height", range: shownRange, showsTarget: true };
  const views = {
    prediction: () => ({ ...height, values: scene.shown[predictor], title: `Predicted ${shownName}` }),
    truth: () => ({ ...height, values: shownTruth, title: `True ${shownName}` }),
    error: () => ({
      palette: "error",
      range: errorRange,
      values: scene.surfaces[predictor].map((value, node) => value - truth[node]),
      title: "Predicted \u2212 true",
    }),
    sd: () => ({ palette: "sd", range: sdRange, values: scene.sd, title: "The Gaussian process's sd of the surface" }),
    chance: () => ({
      palette: "chance",
      range: [0, 100],
      values: decode(data.chance.chance).map((chance) => 100 * chance),
      title: "Chance that the best shot goes in, %. Crosses mark positions with only misses.",
    }),
  };
  const view = views[chosen("view")]();
  return { ...view, title: view.title + (unit && view.palette !== "chance" ? `,${unit}` : "") };
}

function showValue(id, text) {
  byId(`${id}-value`).textContent = text;
  byId(id).setAttribute("aria-valuetext", text);
}

function showScores(k) {
  const heldOut = scene.stage.scores && { ...scene.stage.scores, knn: scene.stage.scores.knn[k] };
  const scores = PREDICTORS.map((name) => (truth ? rmseOf(scene.surfaces[name]) : heldOut?.[name]));
  PREDICTORS.forEach((name, at) => {
    byId(`rmse-${name}`).textContent = scores[at] === undefined ? "\u2013" : amount(scores[at]);
    byId(`bar-${name}`).style.width = `${(scores[at] / Math.max(...scores) || 0) * 5}rem`;
  });
  const fires = (node) => scene.doubt[node] <= 0;
  const firing = scene.doubt.filter((doubt) => doubt <= 0).length / scene.doubt.length;
  const there = truth && firing ? rmseOf(scene.surfaces[chosen("predictor")], fires) : null;
  byId("gate-summary").textContent =
    `The gate fires on ${Math.round(100 * firing)}% of the map` +
    (there === null ? "." : `, where this predictor's RMSE is ${amount(there)}${unit}.`) +
    ` Learned shot noise: ${amount(scene.noiseSd)}${unit}.`;
}

function update() {
  const [k, noise, count, stop] = ["k", "noise", "count", "limit"].map((id) => byId(id).valueAsNumber);
  const limit = byId("default-gate").checked ? null : (stop / LIMIT_STOPS) * sdRange[1];
  scene = sceneFor({ k, noise, count, limit });
  scene.shown = Object.fromEntries(PREDICTORS.map((name) => [name, asShown(scene.surfaces[name])]));
  if (limit === null) byId("limit").value = (LIMIT_STOPS * scene.maxSd) / sdRange[1];
  showValue("k", `${k + 1}`);
  showValue("noise", `${data.noises[noise]}${unit}`);
  showValue("count", scene.stage.shots.toLocaleString("en"));
  showValue("limit", amount(scene.maxSd) + unit);
  showScores(k);
  frame = mapFrame(shownRange);
  drawMap(frame, currentView(), {
    doubt: byId("show-held").checked && chosen("view") !== "chance" ? scene.doubt : null,
    shots: byId("show-shots").checked ? scene.shots : [],
    misses: byId("show-shots").checked && chosen("view") === "chance" ? data.chance.neverMade : [],
  });
  showCursor();
}

function surfaceReadings(predictor) {
  const predicted = scene.surfaces[predictor][cursor];
  const sd = scene.sd[cursor];
  return [
    ["predicted", "Predicted", amount(predicted)],
    truth && ["true", "True", amount(truth[cursor])],
    truth && ["error", "Error", amount(predicted - truth[cursor])],
    data.offset && ["offset", "Offset", amount(scene.shown[predictor][cursor])],
    ["sd", "GP sd of surface", amount(sd)],
    ["shot-sd", "GP sd of a shot", amount(Math.hypot(sd, scene.noiseSd))],
  ].filter(Boolean);
}

function chanceReadings() {
  return [
    ["chance", "Chance of a make", `${Math.round(100 * decode(data.chance.chance)[cursor])}%`],
    ...data.chance.best.map(({ name, values }, at) => [`best-${at}`, `Best ${name}`, figure(decode(values)[cursor], widened(extent(decode(values)), 0))]),
  ];
}

function showCursor() {
  const predictor = chosen("predictor");
  const onChance = chosen("view") === "chance";
  const ranges = oneInput ? [acrossRange] : [extent(data.down), acrossRange];
  const named = (value, at) => `${data.inputs[at]} ${ranges[at] ? figure(value, ranges[at]) : +value.toPrecision(6)}`;
  byId("where").textContent = inputsAt(cursor).map(named).join(", ");
  const holds = scene.doubt[cursor] > 0;
  byId("verdict").hidden = onChance;
  byId("verdict").textContent = holds ? (scene.tooFar(cursor) ? "Hold: far" : "Hold: unsure") : "Fire";
  byId("verdict").classList.toggle("hold", holds);
  const entry = ([id, label, text]) => html("div", {}, html("dt", { title: label }, label), html("dd", { id: `at-${id}` }, text));
  byId("readout").replaceChildren(...(onChance ? chanceReadings() : surfaceReadings(predictor)).map(entry));
  const pointsAtShots = predictor === "knn" && !onChance && data.shots.share === 1;
  drawCursor(frame, cursor, scene.shown[predictor], pointsAtShots ? nearestShots(scene.shots, cursor, byId("k").valueAsNumber + 1) : []);
  if (onChance) drawChanceSection(cursor);
  else drawSurfaceSection(scene, predictor, cursor);
}

function moveCursor(row, column) {
  cursor = clamp(Math.round(row), 0, rows - 1) * columns + clamp(Math.round(column), 0, columns - 1);
  showCursor();
}

function followPointer({ clientX, clientY }) {
  const box = byId("map").getBoundingClientRect();
  const row = share(clientY - box.top, [frame.rowY(0), frame.rowY(rows - 1)]) * (rows - 1);
  moveCursor(oneInput ? 0 : row, ((clientX - box.left) / box.width) * (columns - 1));
}

function followKey(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const size = event.shiftKey ? 5 : 1;
  const downward = frame.rowY(0) > 0 ? -1 : 1;
  moveCursor(rowOf(cursor) + downward * size * step[0], (cursor % columns) + size * step[1]);
}

function setUpSlider(id, stops, value) {
  Object.assign(byId(id), { max: stops - 1, value });
  byId(`${id}-row`).hidden = stops < 2;
}

setUpSlider("k", lastStage.knn.length, 2);
setUpSlider("noise", data.noises.length, truth ? 2 : 0);
setUpSlider("count", data.stages.length, truth ? 1 : data.stages.length - 1);
setUpSlider("limit", LIMIT_STOPS + 1, 0);
// Moving a slider shows what it acts on.
byId("k").addEventListener("input", () => (document.querySelector("[value=knn]").checked = true));
byId("limit").addEventListener("input", () => {
  byId("default-gate").checked = false;
  byId("show-held").checked = true;
});
document.addEventListener("input", update);
byId("map").addEventListener("pointermove", followPointer);
byId("map").addEventListener("pointerdown", followPointer);
byId("map").addEventListener("keydown", followKey);
update();
new ResizeObserver(update).observe(byId("map"));
