// Drawing the map: colours, contours, the hold-fire region, the shots and the cursor.

const palettes = Object.fromEntries(Object.entries(data.scales).map(([use, codes]) => [use, unpack(codes, Uint8Array)]));
const share = (value, [low, high]) => (value - low) / (high - low);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const acrossRange = extent(data.across);

function colourOf(value, { palette, range }) {
  const at = 4 * Math.round(255 * clamp(share(value, range), 0, 1));
  return palettes[palette].subarray(at, at + 4);
}

/** Pixel positions on the map. With one input, the target takes the place of the other. */
function mapFrame(shownRange) {
  const { clientWidth: width, clientHeight: height } = byId("map");
  const range = oneInput ? shownRange : extent(data.down);
  const downShare = (value) => (data.offset && !oneInput ? share(value, range) : 1 - share(value, range));
  const x = (value) => width * share(value, acrossRange);
  const y = (value) => height * downShare(value);
  const ofShot = ({ inputs, shown }) => (oneInput ? [x(inputs[0]), y(shown)] : [x(inputs[1]), y(inputs[0])]);
  const rowY = (row) => (oneInput ? row * height : y(data.down[row]));
  return { width, height, range, downShare, x, y, rowY, ofShot };
}

function sharpContext(canvas, { width, height }) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function drawHeat(frame, view) {
  const image = new ImageData(columns, rows);
  view.values.forEach((value, node) => image.data.set(colourOf(value, view), 4 * node));
  const small = html("canvas", { width: columns, height: rows });
  small.getContext("2d").putImageData(image, 0, 0);
  const context = sharpContext(byId("heat"), frame);
  if (frame.rowY(0) > 0) context.transform(1, 0, 0, -1, 0, frame.height);
  // The outer nodes lie on the map's edges, so half of each outer pixel is cut off.
  context.drawImage(small, 0.5, oneInput ? 0 : 0.5, columns - 1, rows - 1 || 1, 0, 0, frame.width, frame.height);
}

/** Marching squares: the outline and, if wanted, the area of where `values` exceed `level`. */
function above(frame, values, level, withArea) {
  let edge = "";
  let area = "";
  const valueAt = (row, column) => values[Math.min(row, rows - 1) * columns + column] - level;
  for (let row = 0; row < Math.max(rows - 1, 1); row++) {
    const [top, bottom] = [row, row + 1].map(frame.rowY);
    let runStart = null; // whole cells side by side become one rectangle
    for (let column = 0; column < columns - 1; column++) {
      const heights = [valueAt(row, column), valueAt(row, column + 1), valueAt(row + 1, column + 1), valueAt(row + 1, column)];
      const inside = (heights[0] > 0) + (heights[1] > 0) + (heights[2] > 0) + (heights[3] > 0);
      if (inside === 0 || (inside === 4 && !withArea)) continue;
      runStart ??= column;
      if (inside === 4 && column + 2 < columns && valueAt(row, column + 2) > 0 && valueAt(row + 1, column + 2) > 0) continue;
      const [left, right] = [runStart, column + 1].map((at) => frame.x(data.across[at]));
      runStart = null;
      const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
      const outline = [];
      const crossings = [];
      heights.forEach((height, at) => {
        const next = (at + 1) % 4;
        if (height > 0) outline.push(corners[at]);
        if (height > 0 === heights[next] > 0) return;
        const part = height / (height - heights[next]);
        crossings.push(corners[at].map((start, axis) => start + part * (corners[next][axis] - start)));
        outline.push(crossings.at(-1));
      });
      edge += crossings.map((point, at) => (at % 2 ? "L" : "M") + pointText(point)).join("");
      if (withArea) area += `M${outline.map(pointText).join("L")}Z`;
    }
  }
  return { edge, area };
}

const pointText = ([x, y]) => `${Math.round(10 * x) / 10} ${Math.round(10 * y) / 10}`;

/** A light line on a dark one, which shows on any colour. */
const haloed = (d) => ["halo", "line"].map((kind) => svg("path", { class: kind, d }));

function drawShots(frame, shots, view) {
  const context = sharpContext(byId("dots"), frame);
  const radius = clamp(frame.width / (9 * Math.sqrt(shots.length)), 1, frame.width / 200 + 1.6);
  context.lineWidth = radius / 3;
  context.strokeStyle = view.showsTarget ? "#fff" : "#10141a";
  for (const shot of shots) {
    const coloured = view.showsTarget && radius > 1;
    context.fillStyle = coloured ? `rgb(${colourOf(shot.shown, view).slice(0, 3)})` : "#fff";
    context.beginPath();
    context.arc(...frame.ofShot(shot), radius, 0, 2 * Math.PI);
    context.fill();
    if (radius > 1) context.stroke();
  }
}

function drawTicks(id, range, place, title) {
  const holder = byId(id);
  const count = Math.max(holder.clientWidth, holder.clientHeight) / 85;
  const label = (value) => html("span", { style: place(value) }, String(value).replace("-", "\u2212"));
  holder.replaceChildren(...roundSteps(range, count).map(label), html("b", {}, title));
}

function drawMap(frame, view, { doubt, shots, misses }) {
  const fromLeft = (range) => (value) => `left:${100 * share(value, range)}%`;
  drawHeat(frame, view);
  const levels = oneInput ? [] : roundSteps(view.range, 12);
  byId("contours").setAttribute("d", levels.map((level) => above(frame, view.values, level).edge).join(""));
  const held = doubt ? above(frame, doubt, 0, true) : { edge: "", area: "" };
  byId("held").setAttribute("d", held.area);
  drawShots(frame, shots, view);
  const cross = (inputs) => `M${pointText(frame.ofShot({ inputs, shown: frame.range[0] }))}m-3 -3l6 6m0 -6l-6 6`;
  byId("marks").replaceChildren(...haloed(held.edge + misses.map(cross).join("")));
  drawTicks("across-ticks", acrossRange, fromLeft(acrossRange), data.inputs[oneInput ? 0 : 1]);
  drawTicks("down-ticks", frame.range, (value) => `top:${100 * frame.downShare(value)}%`, oneInput ? shownName : data.inputs[0]);
  drawTicks("key-ticks", view.range, fromLeft(view.range), "");
  const [least, most] = extent(view.values);
  byId("colour-bar").classList.toggle("below", least < view.range[0]);
  byId("colour-bar").classList.toggle("beyond", most > view.range[1]);
  byId("key-title").textContent = view.title;
  byId("colour-bar").getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(palettes[view.palette]), 256, 1), 0, 0);
}

function drawCursor(frame, node, shown, neighbours) {
  const x = frame.x(acrossAt(node));
  const y = oneInput ? frame.y(shown[node]) : frame.rowY(rowOf(node));
  const curve = () => Array.from(shown, (value, at) => pointText([frame.x(data.across[at]), frame.y(value)]));
  const ring = ([cx, cy], r) =>
    ["halo", "line"].map((kind) => svg("circle", { class: kind, cx, cy, r }));
  const link = (to) => svg("g", { class: "neighbour" }, ...haloed(`M${x} ${y}L${pointText(to)}`), ...ring(to, 7));
  byId("cursor").replaceChildren(
    ...(oneInput ? haloed(`M${curve().join("L")}`) : [svg("path", { class: "row", d: `M0 ${y}H${frame.width}` })]),
    ...neighbours.slice(0, 200).map(frame.ofShot).map(link),
    ...ring([x, y], 8),
  );
}
