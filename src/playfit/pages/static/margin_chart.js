/** The distribution of margins. Calls `moved(line)` as the user drags the line. */
function marginChart(holder, slider, moved) {
  const EDGE = 8; // half a slider's thumb, so that the two line up
  let shown;

  const redraw = chart(holder, "The chance of each winning margin", (width, height) => {
    if (!shown) return [];
    const { margins, line, home, away, low, high } = shown;
    const x = scale(low, high, EDGE, width - EDGE);
    const values = Array.from({ length: high - low + 1 }, (_, at) => low + at);
    const tallest = Math.max(...values.map(margins.exactly));
    const floor = height - 36;
    const y = scale(0, tallest, floor, 26);
    const barWidth = Math.max(1.5, (x(1) - x(0)) * 0.76);

    const bars = values.map((value) => {
      const chance = margins.exactly(value);
      const side = value > line ? "home" : value < line ? "away" : "push";
      const result = value === 0 ? "Tie" : `${value > 0 ? home : away} by ${Math.abs(value)}`;
      const box = { x: x(value) - barWidth / 2, y: y(chance), width: barWidth, rx: 1 };
      const tip = svg("title", {}, `${result}: ${percent(chance)}`);
      return svg("rect", { ...box, height: floor - y(chance), class: side }, tip);
    });
    const marks = values.filter((value) => (Math.abs(value) === 3 || value % 7 === 0) && value > low && value < high);
    const flag = line === 0 ? "even" : `${shortName(line > 0 ? home : away)} by ${Math.abs(line)}`;
    const room = 4 * flag.length;
    return [
      ...bars,
      rule(0, floor, width, floor, "axis"),
      ...marks.map((value) => text(x(value), floor + 15, Math.abs(value))),
      ...(low < 0 ? [text(0, height - 3, `\u2190 ${shortName(away)} wins by`, { "text-anchor": "start" })] : []),
      ...(high > 0 ? [text(width, height - 3, `${shortName(home)} wins by \u2192`, { "text-anchor": "end" })] : []),
      rule(x(line), 18, x(line), floor + 3, "line"),
      text(clamp(x(line), room, width - room), 12, flag, { class: "strong" }),
    ];
  });

  function drag(event) {
    if (!holder.hasPointerCapture(event.pointerId)) return;
    const { left, right } = holder.getBoundingClientRect();
    slider.value = scale(left + EDGE, right - EDGE, shown.low, shown.high)(event.clientX);
    moved(slider.valueAsNumber);
  }
  holder.addEventListener("pointerdown", (event) => {
    holder.setPointerCapture(event.pointerId);
    drag(event);
  });
  holder.addEventListener("pointermove", drag);
  slider.addEventListener("input", () => moved(slider.valueAsNumber));

  return (matchup, margins, line) => {
    const centre = 7 * Math.round(margins.fairLine / 14);
    const reach = 31 + Math.ceil(Math.abs(margins.fairLine - centre) / 2);
    shown = { ...matchup, margins, line, low: centre - reach, high: centre + reach };
    Object.assign(slider, { min: shown.low, max: shown.high, value: line });
    redraw();
  };
}
