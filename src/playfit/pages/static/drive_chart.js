/** Draw one game, a row for each drive. The away team attacks to the right. */
function drawGame({ home, away }, drives, { animate }) {
  const score = { home: 0, away: 0 };
  let quarter = 0;

  const rows = drives.map((drive, at) => {
    const [side, other] = drive.at_home ? ["home", "away"] : ["away", "home"];
    const scorer = drive.points > 0 ? side : other;
    score[scorer] += Math.abs(drive.points);

    const returned = drive.start_yards_to_goal === 0;
    const start = returned ? 100 : drive.start_yards_to_goal;
    const gain = start - drive.end_yards_to_goal;
    const spots = [start, drive.end_yards_to_goal].map((yards) => (drive.at_home ? yards : 100 - yards));
    const heading = (gain >= 0) === Boolean(drive.at_home) ? "left" : "right";
    const path = html("i", {
      class: `${side} ${heading} ${drive.points > 0 ? "scored" : ""}`,
      style: `left:${Math.min(...spots)}%;width:${Math.abs(gain)}%`,
    });

    const opens = drive.quarter !== quarter;
    quarter = drive.quarter;
    const result = returned ? "Kickoff return TD" : data.explorer.results[drive.result];
    const clock = `${Math.floor(drive.clock / 60)}:${String(drive.clock % 60).padStart(2, "0")}`;
    const told = `${drive.at_home ? home : away}, ${gain} yards: ${result}`;
    return html(
      "li",
      { class: opens ? "opens" : "", style: `--order:${at}`, title: told },
      html("b", {}, opens ? (quarter > 4 ? "OT" : `Q${quarter}`) : ""),
      html("time", {}, clock),
      html("span", { class: "field", role: "img", "aria-label": told }, path),
      html("span", { class: `result ${drive.points ? scorer : ""}` }, result),
      html("span", { class: "score" }, drive.points ? `${score.away}\u2013${score.home}` : ""),
    );
  });

  const side = (name, role) => html("span", { class: role }, `${name} `, html("b", {}, score[role]));
  const status = html("span", { class: "muted" }, quarter > 4 ? "final, overtime" : "final");
  byId("final").replaceChildren(side(away, "away"), status, side(home, "home"));
  byId("drives").replaceChildren(...rows);
  byId("game").classList.toggle("playing", animate);
  byId("game").style.setProperty("--drives", rows.length);
}
