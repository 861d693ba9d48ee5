// What the playground says about the hoop: the answers, KNN's working, and the curves through it.

const unit = data.offset ? "\u00a0px" : "";
const drawnTruth = truth && asDrawn(truth);
// Scales are set by the makes that were fitted, so that one wild row does not flatten the rest.
const soundMakes = makesOf(wholeLog, 0).filter(({ aside, inputs }) => !aside && isOnMap(inputs));
const drawnMakes = soundMakes.map(({ target, inputs }) => drawnAs(target, inputs));

function isOnMap(inputs) {
  const grids = oneInput ? [across] : [down, across];
  return grids.every((grid, at) => grid[0] <= inputs[at] && inputs[at] <= grid.at(-1));
}

/** A function that writes numbers to about a thousandth of a range, or else of their size. */
function writerFor([low, high]) {
  const isConstant = high - low <= 1e-9 * Math.abs(high);
  const size = isConstant ? Math.abs(high) / 2 || 1 : high - low;
  const digits = clamp(3 - Math.floor(Math.log10(2 * size) + 1e-9), 0, 12);
  return (value) => numeral(value, digits);
}

const amount = writerFor(extent(drawnTruth ?? drawnMakes));
// An sd can be a tiny share of the target's range, so it has three figures of its own.
const sdText = (sd) => numeral(sd, sd ? clamp(2 - Math.floor(Math.log10(sd)), 0, 12) : 0);
const inputWriters = data.inputs.map((_, at) =>
  writerFor(extent(soundMakes.map(({ inputs }) => inputs[at]))),
);
const settingWriters = data.advice?.best.map((setting) => {
  if (setting.names) return (at) => setting.names[at];
  return setting === bestTarget ? amount : writerFor(extent(unpack(setting.values)));
});
const bestReading = bestTarget && byId(`at-best-${data.advice.best.indexOf(bestTarget)}`);
const position = (inputs) => inputs.map((value) => numeral(value)).join(", ");

/** Each predictor's answer. KNN's is the sum of the working that the page shows. */
function answersAt(scene, hoop, neighbours) {
  const at = nearestKnown(hoop);
  const answers = Object.fromEntries(PREDICTORS.map((name) => [name, scene.surfaces[name][at]]));
  if (neighbours.length) answers.knn = sum(neighbours.map(({ weight, target }) => weight * target));
  return answers;
}

function showAnswers(scene, hoop, neighbours) {
  const at = nearestKnown(hoop);
  const answers = answersAt(scene, hoop, neighbours);
  for (const name of PREDICTORS) {
    put(`at-${name}`, amount(answers[name]));
    if (truth) put(`error-${name}`, amount(answers[name] - truth[at]));
  }
  if (truth) put("at-true", amount(truth[at]));
  put("at-sd", sdText(scene.sd[at]));
  put("at-shot-sd", sdText(Math.hypot(scene.sd[at], scene.fit.noiseSd)));
}

/** The command's reason, unless the slider's limit on the sd is what decides. */
function reasonAt({ advice, defaultGate, limit, sd, trusted, fires, otherwiseFires }, at) {
  const isWithin = sd[at] <= limit;
  const bySd = `sd ${sdText(sd[at])} is ${isWithin ? "within" : "above"} the limit of ${sdText(limit)}`;
  if (!advice) return trusted[at] ? bySd : "the makes say too little about this place";
  const sliderDecides = otherwiseFires[at] && (data.isLimited || !fires[at]);
  return !defaultGate && sliderDecides ? bySd : advice.reasons[unpack(advice.reason)[at]];
}

function showVerdict(scene, hoop) {
  const at = nearestKnown(hoop);
  const fires = Boolean(scene.fires[at]);
  const words = scene.gateAlone ? ["Gate shut", "Gate open"] : ["Hold", "Fire"];
  put("verdict", words[Number(fires)]);
  byId("verdict").classList.toggle("hold", !fires);
  put("reason", reasonAt(scene, at));
  data.advice?.best.forEach(({ values }, setting) =>
    put(`at-best-${setting}`, settingWriters[setting](unpack(values)[at])),
  );
  if (data.advice?.chance) put("at-chance", percent(unpack(data.advice.chance)[at], 0));
}

/** While a position is half typed, there is no answer for it, and a neighbour's would mislead. */
function showNoAnswer() {
  for (const reading of all("#hoop-card :is([id^=at-], [id^=error-]), #verdict"))
    reading.replaceChildren("\u2013");
  put("reason", "Press Enter to go to the nearest position that this page has an answer for.");
}

/** The answer in one line, which a phone shows beside the map. */
function showGlance(hoop) {
  const answer = bestReading ?? byId(`at-${hoop.predictor}`);
  const place = position(inputsAt(hoop).slice(0, 2));
  put("glance", `${place}: `, html("b", {}, answer.textContent), ` ${byId("verdict").textContent}`);
}

/** The hoop's card in a sentence, for a screen reader to announce. */
function announce(hoop) {
  const answers = all(".predictors label").map(
    (label) => `${label.children[1].textContent} ${label.children[2].textContent}`,
  );
  const best = bestReading ? ` Best ${data.target} ${bestReading.textContent}.` : "";
  put(
    "status",
    `At ${position(inputsAt(hoop))}: ${answers.join(", ")}. ${byId("verdict").textContent}.${best}`,
  );
}

/** The weights in thousandths that add up to exactly one, by the largest remainder. */
function roundedWeights(neighbours) {
  const exact = neighbours.map(({ weight }) => 1000 * weight);
  const rounded = exact.map(Math.floor);
  const byRemainder = [...exact.keys()].sort((a, b) => (exact[b] % 1) - (exact[a] % 1));
  for (const at of byRemainder.slice(0, 1000 - sum(rounded))) rounded[at]++;
  return rounded.map((thousandths) => thousandths / 1000);
}

function showNeighbours(neighbours) {
  const weights = roundedWeights(neighbours);
  const distance = writerFor(extent(across));
  const rounded = (inputs) =>
    inputs.map((value, at) => inputWriters[at](value).replace(/(\.\d*?)0*$/, "$1").replace(/\.$/, "")).join(", ");
  const row = (heading, ...cells) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, ...heading),
      ...cells.map((cell) => html("td", {}, cell)),
    );
  const place = ({ inputs, count }) => [
    rounded(inputs),
    count > 1 ? html("small", {}, ` mean of ${count}`) : "",
  ];
  put(
    "neighbours",
    ...neighbours.map((each, at) =>
      row(
        place(each),
        amount(each.target),
        distance(each.distance),
        percent(weights[at]),
        amount(each.weight * each.target),
      ),
    ),
  );
  put("neighbours-sum", byId("at-knn").textContent);
}

/** The range of `trusted`, and of `others` but for any that a wild row has thrown far from it. */
function rangeAround(trusted, others) {
  const reach = extent(drawnMakes)[1] - extent(drawnMakes)[0];
  const [low, high] = extent(trusted);
  const near = others.filter((value) => low - reach / 2 <= value && value <= high + reach / 2);
  return extent([low, high, ...near]);
}

/** Curves along the hoop's row, over the Gaussian process's 95% band. */
function surfaceSection(scene, hoop, predictor) {
  const along = (surface) => rowThrough(surface, hoop);
  const curves = PREDICTORS.map((name) => ({
    kind: name === predictor ? `${name} chosen` : name,
    values: along(scene.drawn[name]),
  }));
  if (truth) curves.push({ kind: "truth", values: along(drawnTruth) });
  const mean = along(scene.drawn.gp);
  const sd = along(scene.sd);
  return {
    steps: across,
    title: data.inputs[oneInput ? 0 : 1],
    range: truth
      ? widened(extent(curves.at(-1).values), 0.35)
      : widened(rangeAround(mean, curves.flatMap(({ values }) => values)), 0.15),
    curves,
    band: [-1.96, 1.96].map((sds) => mean.map((value, at) => value + sds * sd[at])),
    mark: hoop.x,
  };
}

/** The chance of a make as the target changes, about the best shot. */
function chanceSection(hoop) {
  const { targets, curves } = data.advice;
  const node = nearestKnown(hoop);
  const values = [...unpack(curves).subarray(node * targets.length, (node + 1) * targets.length)];
  return {
    steps: targets,
    title: data.target,
    range: [0, 1],
    write: (share) => percent(share, 0),
    curves: [{ kind: "gp chosen", values }],
    mark: unpack(bestTarget.values)[node],
  };
}

function drawSection(size, { steps, title, range, write, curves, band, mark }) {
  const { x, y, marks, floor } = axes(
    size,
    { range: widened(extent(steps), 0), title },
    { range, write },
  );
  const points = (values) => values.map((value, at) => pointText([x(steps[at]), y(value)]));
  return [
    ...marks,
    rule(x(mark), 0, x(mark), floor, "mark"),
    svg(
      "svg", // which clips the curves at the floor
      { height: floor },
      band
        ? svg("path", {
            class: "band",
            d: `M${[...points(band[0]), ...points(band[1]).reverse()].join("L")}Z`,
          })
        : "",
      ...curves.map(({ kind, values }) =>
        svg("path", { class: `curve ${kind}`, d: `M${points(values).join("L")}` }),
      ),
    ),
  ];
}
