/** Looks matchups up in the table that Python computed (pages/explorer.py). */
const matchups = (() => {
  const league = data.explorer;
  const teams = new Map(league.teams.map((team) => [team.name, team]));
  const points = league.meanMargins.length * league.meanTotals.length;
  const marginChances = unpack(league.marginChances, Float32Array);
  const totalChances = unpack(league.totalChances, Float32Array);
  const firstDrives = unpack(league.firstDrives, Int32Array);
  const drives = Object.entries(league.drives).map(([name, packed]) => [
    name,
    unpack(packed, name === "clock" ? Int16Array : Int8Array),
  ]);
  const nextGame = Array.from({ length: points }, () => Math.floor(Math.random() * 1e6));

  function neighbours(value, grid) {
    const steps = (clamp(value, grid[0], grid.at(-1)) - grid[0]) / (grid[1] - grid[0]);
    const below = Math.min(Math.floor(steps), grid.length - 2);
    return [[below, 1 - (steps - below)], [below + 1, steps - below]];
  }

  /** The four points of the table around a matchup, with their weights. */
  function corners({ home, away, neutral }) {
    const homeGain = teams.get(home).offense - teams.get(away).defense;
    const awayGain = teams.get(away).offense - teams.get(home).defense;
    const margin = homeGain - awayGain + (neutral ? 0 : league.homeEdge);
    const total = league.meanTotal + league.totalShare * (homeGain + awayGain);
    return neighbours(margin, league.meanMargins).flatMap(([row, rowWeight]) =>
      neighbours(total, league.meanTotals).map(([column, columnWeight]) => ({
        point: row * league.meanTotals.length + column,
        weight: rowWeight * columnWeight,
      })),
    );
  }

  function distribution(table, lowest, around) {
    const length = table.length / points;
    const chances = Array.from({ length }, (_, at) =>
      around.reduce((sum, { point, weight }) => sum + weight * table[point * length + at], 0),
    );
    const share = (test) =>
      chances.reduce((sum, chance, at) => (test(lowest + at) ? sum + chance : sum), 0);
    const above = (line) => share((value) => value > line);
    const below = (line) => share((value) => value < line);
    const gap = (line) => Math.abs(above(line) - below(line));
    const median = lowest + chances.findIndex((_, at) => below(lowest + at + 1) >= 0.5);
    const [fairLine] = [median, median - 0.5, median + 0.5].sort((a, b) => gap(a) - gap(b));
    return { above, below, fairLine, exactly: (line) => chances[line - lowest] ?? 0 };
  }

  return {
    teams,
    margins: (matchup) => distribution(marginChances, league.lowestMargin, corners(matchup)),
    totals: (matchup) => distribution(totalChances, 0, corners(matchup)),

    /** The drives of another stored game, from a corner picked by its weight. */
    game(matchup) {
      let draw = Math.random();
      const around = corners(matchup);
      const { point } = around.find(({ weight }) => (draw -= weight) < 0) ?? around[0];
      const game = point * league.gamesEach + (nextGame[point]++ % league.gamesEach);
      return Array.from({ length: firstDrives[game + 1] - firstDrives[game] }, (_, at) => {
        const drive = drives.map(([name, values]) => [name, values[firstDrives[game] + at]]);
        return Object.fromEntries(drive);
      });
    },
  };
})();
