// What the playground looks up in the surfaces that Python computed (pages/playground.py).
// A surface has a value at each known position: the nodes of a grid, row by row, and then the log's
// own positions. A hoop is `{x, y}`: across and down.

const PREDICTORS = ["knn", "plane", "gp"];
const oneInput = data.inputs.length === 1;
const across = data.axes.at(-1);
const down = oneInput ? [] : data.axes[0];
const rows = Math.max(down.length, 1);
const columns = across.length;
const truth = data.truth && unpack(data.truth);
const wholeLog = data.stages.at(-1);
const drawnName = data.offset ? `${data.target} \u2212 ${data.inputs[0]}` : data.target;
// The best value of the target that the page maps, which is known only for a log.
const bestTarget = data.advice?.best.find(({ name }) => name === data.target);

const inputsAt = ({ x, y }) => (oneInput ? [x] : [y, x, ...(data.heldAt ?? [])]);
const hoopOf = (inputs) => ({ x: inputs.at(-1), y: oneInput ? undefined : inputs[0] });
const known = [
  ...(oneInput ? [undefined] : down).flatMap((y) => across.map((x) => ({ x, y }))),
  ...(data.extra ?? []).map(hoopOf),
];
const hoopAt = (position) => known[position];
const onGrid = (surface) => surface.slice(0, rows * columns);

/** The number of the known position that is nearest to a hoop, in steps of the grid. */
function nearestKnown({ x, y }) {
  const steps = (gap, grid) => (grid.length ? gap / (grid[1] - grid[0]) : 0);
  const distances = known.map((each) =>
    Math.hypot(steps(each.x - x, across), steps(each.y - y, down)),
  );
  return distances.indexOf(extent(distances)[0]);
}

const isKnown = (hoop) => String(inputsAt(hoopAt(nearestKnown(hoop)))) === String(inputsAt(hoop));

function nearestNode({ x, y }) {
  const nearest = (value, grid) => between(value, grid).find(([, weight]) => weight >= 0.5)[0];
  return nearest(y, down) * columns + nearest(x, across);
}

/** A surface along the hoop's row, interpolated between the grid's rows. */
function rowThrough(surface, { y }) {
  const around = between(y, down);
  return across.map((_, column) =>
    sum(around.map(([row, weight]) => weight * surface[row * columns + column])),
  );
}

/** Values that are linear in the targets, at this level of noise. */
const withNoise = ([signal, wobble], noise) =>
  wobble ? unpack(signal).map((value, at) => value + noise * unpack(wobble)[at]) : unpack(signal);

/** The target as it is drawn: in the hoops game, less the hoop's height. */
const drawnAs = (target, inputs) => (data.offset ? target - inputs[0] : target);
const asDrawn = (surface) => surface.map((target, node) => drawnAs(target, inputsAt(hoopAt(node))));

function makesOf(stage, noise) {
  const count = Math.ceil(stage.makes * data.makes.share);
  return Array.from(withNoise(data.makes.terms, noise).slice(0, count), (target, at) => ({
    target,
    aside: stage === wholeLog && Boolean(unpack(data.makes.aside)[at]),
    inputs: data.makes.inputs.map((column) => unpack(column)[at]),
  }));
}

const stageOf = ({ makes }) => data.stages.find((stage) => stage.makes === makes);
const fitOf = (state) => stageOf(state).gp[data.noises.indexOf(state.noise)];

/** With misses `aim predict` sets no limit on the sd, which the top of the slider stands for. */
function defaultLimit(state) {
  const isUnlimited = stageOf(state) === wholeLog && data.advice && !data.isLimited;
  return isUnlimited ? sdRange[1] : fitOf(state).maxSd;
}

/** Each term's surface by the K nearest makes or, if K is 0, by the plane. */
const linearTerms = (stage, k) => stage.linear.map((surfaces) => surfaces[k]);

const firesWhateverSd = ({ chance, wanted, fireWhateverSd }) =>
  chance ? Uint8Array.from(unpack(chance), (each) => each >= wanted) : unpack(fireWhateverSd);

/** Everything that the page shows at these settings. */
function sceneFor(state) {
  const { k, noise, limit } = state;
  const stage = stageOf(state);
  const fit = fitOf(state);
  const sd = unpack(fit.sd);
  const trusted = unpack(fit.trusted);
  // What `playfit aim predict` answers, which is known only for the whole log.
  const advice = stage === wholeLog ? data.advice : null;
  const defaultGate = limit === defaultLimit(state);
  const otherwiseFires = advice ? firesWhateverSd(advice) : trusted;
  const fires = defaultGate
    ? unpack((advice ?? fit).fire)
    : otherwiseFires.map((passes, position) => passes && sd[position] <= limit);
  const surfaces = {
    knn: withNoise(linearTerms(stage, k), noise),
    plane: withNoise(linearTerms(stage, 0), noise),
    gp: unpack(fit.mean),
  };
  return {
    stage,
    fit,
    sd,
    trusted,
    otherwiseFires,
    limit,
    advice,
    defaultGate,
    isLimited: !defaultGate || !advice || data.isLimited,
    // With misses the Aimer decides, so the gate of a part of the log may not say "Fire".
    gateAlone: !advice && Boolean(data.advice?.chance),
    fires,
    surfaces,
    drawn: Object.fromEntries(PREDICTORS.map((name) => [name, asDrawn(surfaces[name])])),
    makes: makesOf(stage, noise),
  };
}

/** Above 0 just where the scene holds fire, and smooth, so that its outline can be drawn. */
function holdMargins(scene) {
  const chance = scene.advice?.chance && unpack(scene.advice.chance);
  return scene.sd.map((sd, node) => {
    const byChance = chance ? scene.advice.wanted / (chance[node] || 1e-9) : 0;
    const bySd = scene.isLimited ? sd / (scene.limit || 1e-9) : 0;
    const excess = Math.max(bySd, byChance) - 1;
    return (scene.fires[node] ? -1 : 1) * clamp(Math.abs(excess), 1e-6, 1);
  });
}

function rmseOf(surface, counts = () => true) {
  const squares = surface
    .map((value, node) => (value - truth[node]) ** 2)
    .filter((_, node) => counts(node));
  return Math.sqrt(sum(squares) / squares.length);
}

/**
 * The makes that `Knn` averages, nearest first: the K nearest and any that tie with the last, or
 * the exact matches alone. Makes at one place are one entry, with their `count` and mean `target`.
 */
function neighboursOf(makes, hoop, k) {
  const TIE = 1 + 1e-9;
  const here = inputsAt(hoop);
  const distances = Float64Array.from(makes, ({ inputs }) =>
    Math.hypot(...inputs.map((value, at) => value - here[at])),
  );
  const sorted = distances.slice().sort();
  const reach = sorted[0] && TIE * sorted[Math.min(k, makes.length) - 1];

  const places = new Map();
  makes.forEach(({ inputs, target }, at) => {
    if (distances[at] > reach) return;
    const place = places.get(String(inputs)) ?? { inputs, distance: distances[at], targets: [] };
    place.targets.push(target);
    places.set(String(inputs), place);
  });
  const pull = ({ targets, distance }) => targets.length / (distance || 1);
  const total = sum([...places.values()].map(pull));
  return [...places.values()]
    .sort((a, b) => a.distance - b.distance)
    .map((place) => ({
      ...place,
      count: place.targets.length,
      target: sum(place.targets) / place.targets.length,
      weight: pull(place) / total,
    }));
}
