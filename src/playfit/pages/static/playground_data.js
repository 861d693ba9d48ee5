// The numbers that Python computed, looked up for the current settings.

const columns = data.across.length;
const rows = Math.max(data.down.length, 1);
const oneInput = data.inputs.length === 1;
const PREDICTORS = ["knn", "plane", "gp"];

function decode(packed) {
  packed.values ??= Float64Array.from(unpack(packed.codes, Uint16Array), (code) => packed.low + code * packed.step);
  return packed.values;
}

/** A surface that is linear in the targets, at this level of noise. */
function mix([signal, wobble], noise) {
  const extra = wobble && decode(wobble);
  return extra ? decode(signal).map((value, at) => value + noise * extra[at]) : decode(signal);
}

const rowOf = (node) => Math.floor(node / columns);
const acrossAt = (node) => data.across[node % columns];
const inputsAt = (node) => (oneInput ? [acrossAt(node)] : [data.down[rowOf(node)], acrossAt(node), ...data.heldAt]);
const extent = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

/** The target as the map shows it: less the hoop's height, in the hoops game. */
const asShown = (surface) =>
  data.offset ? surface.map((value, node) => value - (oneInput ? acrossAt(node) : data.down[rowOf(node)])) : surface;

const truth = data.truth && decode(data.truth);
const shotInputs = data.shots.inputs.map((column) => unpack(column, Float64Array));

function shotsOf(stage, noise) {
  const targets = mix(data.shots.terms, noise).slice(0, Math.ceil(stage.shots * data.shots.share));
  return Array.from(targets, (target, at) => {
    const inputs = shotInputs.map((column) => column[at]);
    return { inputs, shown: data.offset ? target - inputs[0] : target };
  });
}

/** Everything that the page shows at these settings. A `limit` of null means the default gate. */
function sceneFor({ k, noise, count, limit }) {
  const stage = data.stages[count];
  const fit = stage.gp[noise];
  const level = data.noises[noise];
  const sd = decode(fit.sd);
  const remoteness = decode(stage.remoteness);
  const tooFar = (node) => limit === null && remoteness[node] > 1;
  const maxSd = limit ?? fit.maxSd;
  return {
    stage,
    sd,
    maxSd,
    tooFar,
    noiseSd: fit.noiseSd,
    // Above zero where the gate holds.
    doubt: sd.map((value, node) => (limit === null ? Math.max(value / maxSd, remoteness[node]) - 1 : value - limit)),
    surfaces: { knn: mix(stage.knn[k], level), plane: mix(stage.plane, level), gp: decode(fit.mean) },
    shots: shotsOf(stage, level),
  };
}

function rmseOf(surface, counts = () => true) {
  const squares = surface.map((value, node) => (value - truth[node]) ** 2).filter((_, node) => counts(node));
  return Math.sqrt(squares.reduce((sum, square) => sum + square, 0) / squares.length);
}

/** The shots to point at from a node: the nearest `count`, and any that tie with the last. */
function nearestShots(shots, node, count) {
  const here = inputsAt(node);
  const distances = Float64Array.from(shots, (shot) => Math.hypot(...shot.inputs.map((value, at) => value - here[at])));
  const sorted = distances.toSorted();
  const reach = sorted[0] && sorted[Math.min(count, shots.length) - 1] * (1 + 1e-9);
  return shots.filter((_, at) => distances[at] <= reach);
}

/** Round numbers from `low` to `high`, about `count` of them. */
function roundSteps([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((size) => size * power >= 0.75 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => +((first + at) * step).toPrecision(12));
}

/** A number with enough decimals to resolve about a thousandth of `range`. */
function figure(value, [low, high]) {
  const decimals = Math.min(12, Math.max(0, 3 - Math.floor(Math.log10(2 * (high - low)) + 1e-9)));
  return value.toFixed(decimals).replace(/^-([0.]*)$/, "$1").replace("-", "\u2212");
}
