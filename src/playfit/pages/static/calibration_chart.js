if (data.calibration.length) {
  chart(byId("calibration"), "Forecast chances against how often they came true", (width, height) => {
    const [left, floor] = [52, height - 38];
    const [x, y] = [scale(0, 1, left, width - 16), scale(0, 1, floor, 6)];
    return [
      ...[0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
        rule(x(share), y(0), x(share), y(1)),
        rule(x(0), y(share), x(1), y(share)),
        text(x(share), floor + 15, percent(share, 0)),
        text(left - 6, y(share) + 4, percent(share, 0), { "text-anchor": "end" }),
      ]),
      rule(x(0), y(0), x(1), y(1), "axis"),
      text(x(0.5), height - 3, "forecast chance"),
      text(-y(0.5), 10, "share won", { transform: "rotate(-90)" }),
      ...data.calibration.map(({ forecast, actual, low, high, games }) =>
        svg(
          "g",
          { class: "bin" },
          svg("title", {}, `${games} games: forecast ${percent(forecast)}, won ${percent(actual)}`),
          rule(x(forecast), y(low), x(forecast), y(high), "interval"),
          svg("circle", { cx: x(forecast), cy: y(actual), r: 4 }),
        ),
      ),
    ];
  });
}
