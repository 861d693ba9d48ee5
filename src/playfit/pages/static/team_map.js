{
  const teams = data.explorer.teams;

  /** Give each name the first free place beside its point. In a crowd, some go without. */
  function placeNames(points, width, height) {
    const box = (x, y, halfWidth, halfHeight) => ({ x, y, halfWidth, halfHeight });
    const overlap = (a, b) =>
      Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth &&
      Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;
    const taken = points.map(({ x, y }) => box(x, y, 4, 4));
    for (const point of points) {
      const half = 3.9 * [...shortName(point.name)].length;
      const sides = [[0, -12], [0, 12], [half + 7, 0], [-half - 7, 0]];
      const places = sides
        .map(([across, down]) => box(point.x + across, point.y + down, half, 6))
        .filter(({ x, y }) => x > half && x < width - half && y > 6 && y < height);
      point.label = places.find((place) => !taken.some((other) => overlap(place, other)));
      if (point.role) point.label ??= places[0];
      if (point.label) taken.push(point.label);
    }
  }

  function extent(side) {
    const values = teams.map((team) => team[side]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const room = Math.max(0.5, 0.1 * (high - low));
    return [low - room, high + room];
  }

  const redraw = chart(byId("team-map"), "Each team's offense and defense", (width, height) => {
    const [left, floor] = [50, height - 38];
    const [across, up] = [extent("offense"), extent("defense")];
    const x = scale(...across, left, width);
    const y = scale(...up, floor, 0);
    const { home, away } = explorer.current();
    const size = (point) => (point.role ? Infinity : Math.hypot(point.offense, point.defense));
    const points = teams
      .map((team) => ({
        ...team,
        x: x(team.offense),
        y: y(team.defense),
        role: team.name === home ? "home" : team.name === away ? "away" : "",
      }))
      .sort((a, b) => size(b) - size(a) || 0);
    placeNames(points, width, floor);

    const marks = points.reverse().map(({ name, role, label, offense, defense, ...at }) => {
      const mark = svg(
        "g",
        { class: `team ${role}` },
        svg("title", {}, `${name}: offense ${signed(offense, 1)}, defense ${signed(defense, 1)}`),
        svg("circle", { cx: at.x, cy: at.y, r: 11, class: "target" }),
        svg("circle", { cx: at.x, cy: at.y, r: role ? 6 : 4 }),
        ...(label ? [text(label.x, label.y + 4, shortName(name))] : []),
      );
      mark.addEventListener("click", () => explorer.pick(name));
      return mark;
    });
    return [
      ...ticks(...across, 7).flatMap((value) => [
        rule(x(value), 0, x(value), floor, value ? "grid" : "axis"),
        text(x(value), floor + 15, signed(value)),
      ]),
      ...ticks(...up, 7).flatMap((value) => [
        rule(left, y(value), width, y(value), value ? "grid" : "axis"),
        text(left - 6, y(value) + 4, signed(value), { "text-anchor": "end" }),
      ]),
      text((left + width) / 2, height - 3, "better offense \u2192"),
      text(-floor / 2, 10, "better defense \u2192", { transform: "rotate(-90)" }),
      ...marks,
    ];
  });
  document.addEventListener("matchup", redraw);
}
