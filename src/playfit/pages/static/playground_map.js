// The playground's map: colours, contours, where it holds fire, the makes and the hoop.

// Evenly spaced colours of viridis, magma and cividis (all CC0), and a scale through white.
const PALETTES = {
  target: "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
  sd: "000004 1d1147 51127c 832681 b73779 e75263 fc8961 fec488 fcfdbf",
  chance: "00224e 1a386f 434e6c 61656f 7d7c78 9b9476 bcae6c dec958 fee838",
  error: "08386b 2a72b0 6db0d5 bfdceb f7f7f7 fbcdb4 e68a6b c03639 6b0a1f",
};

/** A function from a view's values to [red, green, blue]. */
function colouring({ palette, range }) {
  const stops = PALETTES[palette]
    .split(" ")
    .map((hex) => hex.match(/../g).map((pair) => parseInt(pair, 16)));
  const place = scale(range, 0, stops.length - 1);
  const places = [...stops.keys()];
  return (value) => {
    const around = between(place(value), places);
    return [0, 1, 2].map((channel) =>
      sum(around.map(([at, weight]) => weight * stops[at][channel])),
    );
  };
}

/** Pixel positions on the map. With one input, the target takes the place of the other. */
function mapFrame(targetRange) {
  const { clientWidth: width, clientHeight: height } = byId("map");
  const upRange = oneInput ? targetRange : extent(down);
  const downward = data.offset && !oneInput; // as on the game's screen
  const x = scale(extent(across), 0, width);
  const y = downward ? scale(upRange, 0, height) : scale(upRange, height, 0);
  return {
    width,
    height,
    upRange,
    downward,
    x,
    y,
    rowY: (row) => (oneInput ? row * height : y(down[row])),
    ofMake: ({ inputs, target }) =>
      oneInput ? [x(inputs[0]), y(drawnAs(target, inputs))] : [x(inputs[1]), y(inputs[0])],
    hoopUnder: (point) => ({
      x: scale([0, width], ...extent(across))(point.x),
      y: scale(downward ? [0, height] : [height, 0], ...upRange)(point.y),
    }),
  };
}

const pointText = ([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** A light line on a dark one, which shows on any colour. */
const haloed = (tag, attributes) =>
  ["halo", "line"].map((kind) => svg(tag, { class: kind, ...attributes }));

function sharpContext(canvas, { width, height }) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function drawHeat(frame, view) {
  const image = new ImageData(columns, rows);
  const colourOf = colouring(view);
  onGrid(view.values).forEach((value, node) => image.data.set([...colourOf(value), 255], 4 * node));
  const small = html("canvas", { width: columns, height: rows });
  small.getContext("2d").putImageData(image, 0, 0);
  const context = sharpContext(byId("heat"), frame);
  if (!frame.downward) context.transform(1, 0, 0, -1, 0, frame.height);
  // The outer nodes lie on the map's edges, so half of each outer pixel is cut off.
  context.drawImage(
    small,
    0.5,
    oneInput ? 0 : 0.5,
    columns - 1,
    rows - 1 || 1,
    0,
    0,
    frame.width,
    frame.height,
  );
}

/** Marching squares: paths for the `edge` and the `area` of where `values` exceed `level`. */
function above(frame, values, level) {
  let edge = "";
  let area = "";
  const heightAt = (row, column) => values[Math.min(row, rows - 1) * columns + column] - level;
  for (let row = 0; row < Math.max(rows - 1, 1); row++) {
    const top = frame.rowY(row);
    const bottom = frame.rowY(row + 1);
    const isAbove = (column) =>
      column < columns && heightAt(row, column) > 0 && heightAt(row + 1, column) > 0;
    for (let first = 0, last = 1; last < columns; first = last++) {
      // Whole cells side by side become one rectangle.
      while (isAbove(first) && isAbove(last) && isAbove(last + 1)) last++;
      const heights = [
        heightAt(row, first),
        heightAt(row, last),
        heightAt(row + 1, last),
        heightAt(row + 1, first),
      ];
      if (Math.max(...heights) <= 0) continue;
      const left = frame.x(across[first]);
      const right = frame.x(across[last]);
      const corners = [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ];
      const outline = [];
      const crossings = [];
      heights.forEach((height, at) => {
        const next = (at + 1) % 4;
        if (height > 0) outline.push(corners[at]);
        if (height > 0 === heights[next] > 0) return;
        const share = height / (height - heights[next]);
        crossings.push(
          corners[at].map((start, axis) => start + share * (corners[next][axis] - start)),
        );
        outline.push(crossings.at(-1));
      });
      edge += crossings.map((point, at) => (at % 2 ? "L" : "M") + pointText(point)).join("");
      area += `M${outline.map(pointText).join("L")}Z`;
    }
  }
  return { edge, area };
}

function drawMakes(frame, view, makes) {
  const context = sharpContext(byId("dots"), frame);
  const colourOf = colouring(view);
  const radius = clamp(frame.width / (9 * Math.sqrt(makes.length)), 1, frame.width / 200 + 1.8);
  const coloured = view.palette === "target" && radius > 1;
  context.lineWidth = radius / 3;
  context.strokeStyle = coloured ? "#fff" : "#10141a";
  for (const make of makes.filter(({ aside }) => !aside)) {
    context.fillStyle = coloured ? `rgb(${colourOf(drawnAs(make.target, make.inputs))})` : "#fff";
    context.beginPath();
    context.arc(...frame.ofMake(make), radius, 0, 2 * Math.PI);
    context.fill();
    if (radius > 1) context.stroke();
  }
}

/** Numbers along one side of the map or under its key. Those at the very ends would spill. */
function drawTicks(id, range, side, reversed = false) {
  const holder = byId(id);
  const length = side === "left" ? holder.clientWidth : holder.clientHeight;
  const em = parseFloat(getComputedStyle(holder).fontSize);
  const place = reversed ? scale(range, 100, 0) : scale(range, 0, 100);
  const values = ticks(range, length / ((side === "left" ? 6 : 4.5) * em));
  const room = (value) =>
    (100 * em * (side === "left" ? 0.35 * numeral(value).length : 0)) / length;
  const fitting = values.filter((value) => place(value) + room(value) <= 100);
  put(
    id,
    ...fitting.map((value) => html("span", { style: `${side}:${place(value)}%` }, numeral(value))),
  );
  holder.style.setProperty("--letters", Math.max(...values.map((value) => numeral(value).length)));
}

function drawKey(view) {
  const [least, most] = extent(view.values);
  const bar = byId("colour-bar");
  bar.style.background = `linear-gradient(to right, #${PALETTES[view.palette].replaceAll(" ", ", #")})`;
  bar.classList.toggle("below", least < view.range[0]);
  bar.classList.toggle("beyond", most > view.range[1]);
  put("key-title", view.title);
  drawTicks("key-ticks", view.range, "left");
}

function drawMap(frame, view, { margins, makes, misses }) {
  for (const id of ["overlay", "hoop"])
    byId(id).setAttribute("viewBox", `0 0 ${frame.width} ${frame.height}`);
  drawHeat(frame, view);
  drawMakes(frame, view, makes);
  const levels = oneInput ? [] : ticks(view.range, 12);
  byId("contours").setAttribute(
    "d",
    levels.map((level) => above(frame, view.values, level).edge).join(""),
  );
  const held = margins ? above(frame, margins, 0) : { edge: "", area: "" };
  byId("held").setAttribute("d", held.area);
  const place = (inputs) =>
    oneInput ? [frame.x(inputs[0]), frame.height - 6] : frame.ofMake({ inputs });
  const crosses = misses.map((inputs) => `M${pointText(place(inputs))}m-3 -3l6 6m0 -6l-6 6`);
  const diamonds = makes
    .filter(({ aside }) => aside)
    .map((make) => frame.ofMake(make))
    .map(([x, y]) => `M${pointText([x, clamp(y, 5, frame.height - 5)])}m0 -4l4 4l-4 4l-4 -4z`);
  put(
    "marks",
    ...haloed("path", { d: held.edge + crosses.join("") }),
    svg("path", { class: "aside", d: diamonds.join("") }),
  );
  drawTicks("across-ticks", extent(across), "left");
  drawTicks("down-ticks", frame.upRange, "top", !frame.downward);
  drawKey(view);
}

/** The hoop, and lines to its neighbours. With one input, the ring sits on `curve`. */
function drawHoop(frame, hoop, curve, neighbours) {
  const RADIUS = 8;
  const x = frame.x(hoop.x);
  const y = oneInput
    ? clamp(frame.y(curve[nearestKnown(hoop)]), RADIUS, frame.height - RADIUS)
    : frame.y(hoop.y);
  const guide = svg("path", {
    class: "guide",
    d: oneInput ? `M${x} 0V${frame.height}` : `M0 ${y}H${frame.width}`,
  });
  const trace = () =>
    across.map((value, at) => pointText([frame.x(value), frame.y(curve[at])]));
  const link = ([cx, cy]) =>
    svg(
      "g",
      { class: "neighbour" },
      ...haloed("path", { d: `M${x} ${y}L${cx} ${cy}` }),
      ...haloed("circle", { cx, cy, r: 6 }),
    );
  put(
    "hoop",
    guide,
    ...(oneInput ? haloed("path", { d: `M${trace().join("L")}` }) : []),
    ...neighbours.map(frame.ofMake).map(link),
    svg("g", { id: "ring" }, ...haloed("circle", { cx: x, cy: y, r: RADIUS })),
  );
}
