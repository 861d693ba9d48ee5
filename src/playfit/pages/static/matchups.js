// Looking a matchup up in what Python computed (pages/explorer.py).

const league = data.explorer;
const scheduledGames = new Map(league.games.map((game) => [game.id, game]));

/** The first place at which the weights, added up, reach this share of their sum. */
function placeReaching(share, weights) {
  let left = share * sum(weights);
  return weights.findIndex((weight) => (left -= weight) <= 1e-12);
}

/** Chances of whole numbers from `lowest` up, as in football/game/distribution.py. */
function distribution(lowest, chances) {
  const share = (test) => sum(chances.filter((_, at) => test(lowest + at)));
  const above = (line) => share((value) => value > line);
  const below = (line) => share((value) => value < line);
  const quantile = (wanted) => lowest + placeReaching(wanted, chances);
  const gap = (line) => Math.round(1e7 * Math.abs(above(line) - below(line)));
  const median = quantile(0.5);
  const [evenest] = [median, median - 0.5, median + 0.5].sort((a, b) => gap(a) - gap(b));
  const exactly = (line) => chances[line - lowest] ?? 0;
  // Where there are no ties, half a point either way is the same bet as a pick.
  const fairLine = Math.abs(evenest) === 0.5 && !exactly(0) ? 0 : evenest;
  return { above, below, quantile, fairLine, exactly };
}

const STEP = 2; // `MARGIN_STEP`
const { widestMargin, meanTotals, gameSds } = league.table;

/** One row of the table. Only matchups that favour the home team are stored. */
function tableRow(name, margin, column) {
  const table = unpack(league.table[name]);
  const width = table.length / ((widestMargin / STEP + 1) * meanTotals.length);
  const first = ((Math.abs(margin) / STEP) * meanTotals.length + column) * width;
  return table.subarray(first, first + width);
}

/** The [mean margin, weight] of each row that a matchup blends: the hat, spread by the kernel. */
function rowWeights(margin, variance) {
  const reach = variance ? Math.ceil((6 * Math.sqrt(variance)) / STEP) + 4 : 0;
  const offsets = Array.from({ length: 2 * reach + 1 }, (_, at) => at - reach);
  const angles = offsets.map((offset) => (2 * Math.PI * offset) / offsets.length);
  const spectrum = angles.map((angle) => Math.exp((variance * (Math.cos(angle) - 1)) / STEP ** 2));
  const below = Math.floor(margin / STEP);
  const share = margin / STEP - below;
  return offsets.flatMap((offset) => {
    const waves = angles.map((angle, at) => spectrum[at] * Math.cos(offset * angle));
    const kernel = Math.max(sum(waves) / offsets.length, 0);
    return [
      [STEP * (below + offset), kernel * (1 - share)],
      [STEP * (below + offset + 1), kernel * share],
    ];
  });
}

/** A row of margins about `mean`, with its sd multiplied by `factor`. */
function narrowed(chances, mean, sd, factor) {
  const error = (at) => (at - (chances.length - 1) / 2 - mean) / sd;
  const kept = Float64Array.from(
    chances,
    (chance, at) => chance * Math.exp(-0.5 * (factor ** -2 - 1) * error(at) ** 2),
  );
  const whole = sum(kept);
  return kept.map((chance) => chance / whole);
}

/** The nearest mean total that can be played with this mean margin. */
function playableTotal(margin, total) {
  const { fewestPoints, mostPoints } = league.table;
  const lead = Math.min(Math.abs(margin), widestMargin);
  const least = Math.max(meanTotals[0], lead + 2 * fewestPoints);
  const most = Math.min(meanTotals.at(-1), 2 * mostPoints - lead);
  return clamp(total, least, most) + (Math.abs(margin) - lead);
}

/** The [column, weight] of the two columns at which a blend of these rows has this mean total. */
function columnWeights(rows, total) {
  const blended = meanTotals.map((each) =>
    sum(rows.map(([mean, weight]) => weight * playableTotal(mean, each))),
  );
  const steps = blended
    .slice(1)
    .map((next, at) => clamp((total - blended[at]) / Math.max(next - blended[at], 1e-3), 0, 1));
  return between(sum(steps), [...meanTotals.keys()]);
}

/** A matchup's `margins` and `totals`, as `ScoreDistributions` in football/game/score_table.py. */
function scoreDistributions({ margin, total, marginSd, luck }) {
  const [margins, totals] = [new Map(), new Map()];
  const add = (chances, points, chance) => chances.set(points, (chances.get(points) ?? 0) + chance);
  const playable = playableTotal(margin, total);
  const shift = total - playable;
  const wholeShift = Math.floor(shift);
  const gameSd = sum(between(total, meanTotals).map(([column, share]) => share * gameSds[column]));
  const excess = marginSd ** 2 + (luck ** 2 - 1) * gameSd ** 2;
  const factor = Math.round(100 * Math.sqrt(1 + Math.min(excess, 0) / gameSd ** 2)) / 100;
  const rows = rowWeights(margin, Math.max(excess, 0));

  for (const [column, columnWeight] of columnWeights(rows, playable)) {
    for (const [mean, rowWeight] of rows) {
      const weight = columnWeight * rowWeight;
      const played = Math.min(Math.abs(mean), widestMargin);
      const extra = Math.abs(mean) - played;
      const row = narrowed(tableRow("margins", played, column), played, gameSds[column], factor);
      row.forEach((chance, at) => {
        const points = (mean < 0 ? -1 : 1) * (at - (row.length - 1) / 2 + extra);
        const results = points || league.table.allowsTies ? [points] : [-1, 1];
        for (const result of results) add(margins, result, (weight * chance) / results.length);
      });
      tableRow("totals", played, column).forEach((chance, at) => {
        const points = at + extra + wholeShift;
        add(totals, Math.max(points, 0), weight * chance * (1 - (shift - wholeShift)));
        add(totals, Math.max(points + 1, 0), weight * chance * (shift - wholeShift));
      });
    }
  }

  function inOrder(chances) {
    const [lowest, highest] = extent([...chances.keys()]);
    const length = highest - lowest + 1;
    return distribution(
      lowest,
      Float64Array.from({ length }, (_, at) => chances.get(lowest + at) ?? 0),
    );
  }
  return { margins: inOrder(margins), totals: inOrder(totals) };
}

/** As the notes of `GameRatings.matchup`: what the simulator cannot play as the ratings imply. */
const limitNote = (what, implied, reached) =>
  implied === reached
    ? []
    : [
        `The ratings imply a ${what} of ${numeral(implied, 1)} points. It is played as ${numeral(reached, 1)}, the nearest that the simulator reaches.`,
      ];

/** The `means`, `margins`, `totals` and `notes` of a game from the schedule, or of any two teams. */
function lookUp({ game, home, away, neutral }) {
  if (game) {
    const means = scheduledGames.get(game);
    return { means, ...scoreDistributions(means), notes: [] };
  }
  const homeGain = teams.get(home).offense - teams.get(away).defense;
  const awayGain = teams.get(away).offense - teams.get(home).defense;
  const edge = homeGain - awayGain + (neutral ? 0 : league.homeEdge);
  const easing = Math.max(Math.abs(edge) - (league.easingFrom ?? Infinity), 0);
  const impliedMargin = edge - Math.sign(edge) * (1 - league.eased) * easing;
  const impliedTotal = league.meanTotal + league.totalShare * (homeGain + awayGain);
  const margin = clamp(impliedMargin, -widestMargin, widestMargin);
  const total = playableTotal(margin, impliedTotal);
  const means = { margin, total, marginSd: league.marginSd, luck: league.luck };
  const notes = [
    ...limitNote("margin", Math.abs(impliedMargin), Math.abs(margin)),
    ...limitNote("total", impliedTotal, total),
  ];
  return { means, ...scoreDistributions(means), notes };
}

/** The games that Python simulated, each also with its teams swapped, by margin and then total. */
const stock = (() => {
  const [margins, totals, firsts] = ["margins", "totals", "firstDrives"].map((name) =>
    unpack(league.replays[name]),
  );
  const game = (at, mirrored) => ({
    margin: mirrored ? 0 - margins[at] : margins[at],
    total: totals[at],
    mirrored,
    first: firsts[at],
    last: firsts[at + 1],
  });
  return [false, true]
    .flatMap((mirrored) => Array.from(margins, (_, at) => game(at, mirrored)))
    .sort((a, b) => a.margin - b.margin || a.total - b.total);
})();

/** The chance of each margin or total in the stock. One that it lacks counts as the nearest. */
function stockChances(name, points) {
  const values = [...new Set(stock.map((game) => game[name]))].sort((a, b) => a - b);
  const upTo = values.map((value, at) => points.below((value + (values[at + 1] ?? Infinity)) / 2));
  return new Map(values.map((value, at) => [value, upTo[at] - (upTo[at - 1] ?? 0) + 1e-12]));
}

/** Weights on the stock that give it a matchup's margins and totals, raked as in sampling.py. */
function stockWeights({ margins, totals }) {
  const RAKING_ROUNDS = 10;
  const targets = { total: stockChances("total", totals), margin: stockChances("margin", margins) };
  let weights = stock.map(() => 1);
  for (let round = 0; round < RAKING_ROUNDS; round++) {
    for (const [name, wanted] of Object.entries(targets)) {
      const held = new Map();
      stock.forEach((game, at) => held.set(game[name], (held.get(game[name]) ?? 0) + weights[at]));
      weights = stock.map(
        (game, at) => (weights[at] * wanted.get(game[name])) / held.get(game[name]),
      );
    }
  }
  return weights;
}

/**
 * The drives of a matchup's replay number `count`.
 *
 * One draw picks its margin, and another picks among the stored games with that margin. The draws
 * are spread evenly (multiples of irrational numbers), so that replays agree with the stated
 * chances within a few dozen.
 */
function replay(matchup, count) {
  const weights = (matchup.stockWeights ??= stockWeights(matchup));
  const draw = (step) => (1e3 * matchup.margins.above(0) + count * step) % 1;
  const { margin } = stock[placeReaching(draw((Math.sqrt(5) - 1) / 2), weights)];
  const from = stock.findIndex((game) => game.margin === margin);
  const to = stock.findLastIndex((game) => game.margin === margin);
  const game = stock[from + placeReaching(draw(Math.SQRT2), weights.slice(from, to + 1))];

  const { drives, results, notes } = league.replays;
  return Array.from({ length: game.last - game.first }, (_, at) => {
    const drive = Object.fromEntries(
      Object.entries(drives).map(([name, column]) => [name, unpack(column)[game.first + at]]),
    );
    const words = { result: results[drive.result], note: notes[drive.note] };
    return { ...drive, ...words, at_home: Boolean(drive.at_home) !== game.mirrored };
  });
}
