{
  const { moments } = data.history;
  const series = new Map(data.history.teams);
  const holder = byId("history");
  const thisSeason = moments.findIndex(({ season }) => season === moments.at(-1).season);
  const followed = () => ["away", "home"].map((side) => [side, byId(`history-${side}`).value]);
  const first = () => (byId("this-season").checked ? thisSeason : 0);
  const LEFT = 30;
  const across = () => scale(first() - 0.25, moments.length - 0.75, LEFT, holder.clientWidth);
  let pointed = moments.length - 1;

  // A few weeks make a poor picture by themselves.
  byId("this-season").checked = moments.length - thisSeason > 6;
  byId("all-seasons").checked = !byId("this-season").checked;
  byId("history-period").hidden = thisSeason === 0;

  const points = (name) =>
    series.get(name).flatMap((point, at) => (point && at >= first() ? [[at, ...point]] : []));

  function showReading() {
    const { season, week } = moments[pointed];
    const ratings = followed().reverse().flatMap(([side, name]) => {
      const point = series.get(name)[pointed];
      return point ? [" ", html("b", { class: side }, `${shortName(name)} ${signed(point[0], 1)}`)] : [];
    });
    const when = week === null ? "Now:" : `After week ${week}, ${season}:`;
    byId("history-reading").replaceChildren(when, ...ratings);
  }

  const redraw = chart(holder, "Each team's rating, week by week", (width, height) => {
    const reach = [...series.keys()].reduce(
      (most, name) => Math.max(most, ...points(name).map(([, net, sd]) => Math.abs(net) + sd)),
      1,
    );
    const floor = height - 20;
    const [x, y] = [across(), scale(-reach, reach, floor, 0)];
    const trace = (list, sds = 0) => list.map(([at, net, sd]) => [x(at), y(net + sds * sd)]).join(" ");

    const shown = moments.map((moment, at) => ({ ...moment, at })).slice(first());
    const every = Math.ceil((shown.length * 45) / width);
    const labels =
      shown[0].season === shown.at(-1).season
        ? shown
            .filter(({ at }) => (moments.length - 1 - at) % every === 0)
            .map(({ week, at }) => text(x(at), height - 4, week === null ? "now" : `wk ${week}`))
        : shown
            .filter(({ season, at }) => season !== moments[at - 1]?.season)
            .flatMap(({ season, at }) => [
              rule(x(at), 0, x(at), floor),
              text(Math.min(x(at), width - 30), height - 4, season, { "text-anchor": "start" }),
            ]);
    showReading();
    return [
      ...ticks(-reach, reach, 7).flatMap((value) => [
        rule(LEFT, y(value), width, y(value), value ? "grid" : "axis"),
        text(LEFT - 6, y(value) + 4, signed(value), { "text-anchor": "end" }),
      ]),
      ...labels,
      ...[...series.keys()].map((name) => svg("polyline", { points: trace(points(name)) })),
      rule(x(pointed), 0, x(pointed), floor, "axis"),
      ...followed().map(([side, name]) => {
        const list = points(name);
        const dots = list.filter(([at]) => at === pointed);
        return svg(
          "g",
          { class: side },
          svg("polygon", { points: `${trace(list, 1)} ${trace([...list].reverse(), -1)}` }),
          svg("polyline", { points: trace(list) }),
          ...dots.map(([at, net]) => svg("circle", { cx: x(at), cy: y(net), r: 4.5 })),
        );
      }),
    ];
  });

  function point(at) {
    if (at === pointed) return;
    pointed = at;
    redraw();
  }
  for (const type of ["pointermove", "pointerdown"]) {
    holder.addEventListener(type, (event) => {
      const x = across();
      const at = (event.clientX - holder.getBoundingClientRect().left - x(0)) / (x(1) - x(0));
      point(clamp(Math.round(at), first(), moments.length - 1));
    });
  }
  document.querySelector(".history-controls").addEventListener("change", () => {
    pointed = moments.length - 1;
    redraw();
  });
}
