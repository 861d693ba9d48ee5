// The small chart under the readout: curves through the cursor.

/** `curves` and `band` give values at each of `xs`; `mark` is the cursor's x. */
function drawSection({ xs, range, curves, band, mark }) {
  const chart = byId("section");
  const [left, top, right, bottom] = [36, 6, chart.clientWidth - 10, chart.clientHeight - 18];
  const span = extent(xs);
  const x = (value) => left + (right - left) * share(value, span);
  const y = (value) => bottom - (bottom - top) * share(value, range);
  const points = (values) => Array.from(values, (value, at) => pointText([x(xs[at]), y(value)]));
  const text = (value, place) => svg("text", place, String(value).replace("-", "\u2212"));
  const [width, height] = [right - left, bottom - top];
  const clipped = svg("svg", { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` });
  if (band) clipped.append(svg("path", { class: "band", d: `M${[...points(band.low), ...points(band.high).reverse()].join("L")}Z` }));
  for (const { name, values } of curves) clipped.append(svg("path", { class: `curve ${name}`, d: `M${points(values).join("L")}` }));
  chart.replaceChildren(
    ...roundSteps(range, 4).flatMap((value) => [
      svg("line", { class: "rule", x1: left, x2: right, y1: y(value), y2: y(value) }),
      text(value, { x: left - 5, y: y(value) + 4, "text-anchor": "end" }),
    ]),
    ...roundSteps(span, 4).map((value) => text(value, { x: x(value), y: bottom + 15, "text-anchor": "middle" })),
    svg("line", { class: "mark", x1: x(mark), x2: x(mark), y1: top, y2: bottom }),
    clipped,
  );
}

function drawSurfaceSection(scene, chosen, node) {
  const start = rowOf(node) * columns;
  const along = (values) => values.slice(start, start + columns);
  const curves = PREDICTORS.map((name) => ({
    name: name === chosen ? `${name} chosen` : name,
    values: along(scene.shown[name]),
  }));
  if (truth) curves.push({ name: "truth", values: along(shownTruth) });
  const edge = (sds) => along(scene.shown.gp).map((mean, at) => mean + sds * scene.sd[start + at]);
  const range = widened(extent((truth ? curves.slice(-1) : curves).flatMap(({ values }) => [...values])), truth ? 0.35 : 0.15);
  drawSection({ xs: data.across, range, curves, band: { low: edge(-1.96), high: edge(1.96) }, mark: acrossAt(node) });
  byId("section-caption").textContent =
    `${oneInput ? "All three predictors" : "Along the dotted row"}, with the Gaussian process's 95% band` +
    (truth ? " and the truth (dashed)." : ".");
}

function drawChanceSection(node) {
  const { targets, curves, best } = data.chance;
  const all = (data.chance.decoded ??= unpack(curves, Uint8Array));
  const values = Array.from(all.subarray(node * targets.length, (node + 1) * targets.length), (code) => (100 * code) / 255);
  drawSection({ xs: targets, range: [0, 100], curves: [{ name: "gp chosen", values }], mark: decode(best[0].values)[node] });
  byId("section-caption").textContent =
    `The chance of a make here, in percent, as ${data.target} ${best.length > 1 ? "alone " : ""}changes.`;
}

function widened([low, high], part) {
  const margin = Math.max(part * (high - low), 1e-6 * Math.abs(high)) || 1;
  return [low - margin, high + margin];
}
