const MINUS = "\u2212";
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const shortName = (name, most = 14) =>
  [...name].length > most ? `${[...name].slice(0, most - 1).join("")}\u2026` : name;

function signed(value, digits) {
  const size = digits === undefined ? String(Math.abs(value)) : Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? MINUS : "+"}${size}`;
}

/** A function from the range `low` to `high` onto pixels. */
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);

/** About `count` round numbers from `low` to `high`. */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(10)));
}

const text = (x, y, words, attributes = {}) =>
  svg("text", { x, y, "text-anchor": "middle", ...attributes }, String(words));

const rule = (x1, y1, x2, y2, kind = "grid") => svg("line", { x1, y1, x2, y2, class: kind });

/**
 * Keep an SVG in `holder` drawn at its true size, so that text stays readable on a phone.
 * `draw(width, height)` gives its children. Returns a function that draws it again.
 */
function chart(holder, label, draw) {
  const picture = svg("svg", { role: "img", "aria-label": label });
  holder.classList.add("plot");
  holder.append(picture);
  const redraw = () => picture.replaceChildren(...draw(holder.clientWidth, holder.clientHeight));
  new ResizeObserver(redraw).observe(holder);
  return redraw;
}
