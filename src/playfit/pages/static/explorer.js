/** The team pickers and what they show. Other parts listen for its `matchup` event. */
const explorer = (() => {
  const set = (id, words) => (byId(id).textContent = words);
  // No simulation can promise a result.
  const chance = (share) => (share < 0.001 ? "<0.1%" : share > 0.999 ? ">99.9%" : percent(share));
  const showMargins = marginChart(byId("margins"), byId("line"), showLine);
  let matchup, margins;

  function showLine(line) {
    showMargins(matchup, margins, line);
    set("home-line", `${matchup.home} ${signed(-line)}`);
    set("away-line", `${matchup.away} ${signed(line)}`);
    set("home-covers", chance(margins.above(line)));
    set("away-covers", chance(margins.below(line)));
    set("push", percent(margins.exactly(line)));
  }

  function show(chosen) {
    matchup = chosen;
    margins = matchups.margins(matchup);
    const { home, away, neutral } = matchup;
    const wins = { home: margins.above(0), away: margins.below(0) };
    for (const side of ["home", "away"]) {
      byId(side).value = matchup[side];
      set(`${side}-role`, neutral ? "team" : side);
      set(`${side}-win`, chance(wins[side]));
      byId(`${side}-share`).style.flexGrow = 100 * wins[side];
    }
    byId(neutral ? "neutral" : "at-home").checked = true;
    set("at-home-name", `At ${home}`);
    set("tie", percent(margins.exactly(0)));

    const spread = margins.fairLine;
    const odds = Math.max(wins.home / wins.away, wins.away / wins.home);
    const favourite = wins.home >= wins.away ? home : away;
    set("spread", spread ? `${spread > 0 ? home : away} by ${Math.abs(spread)}` : "even");
    set("total", matchups.totals(matchup).fairLine);
    set("moneyline", odds < 1000 ? `${favourite} ${signed(-100 * odds, 0)}` : "no price");
    showLine(spread);
    drawGame(matchup, matchups.game(matchup), { animate: false });
    document.dispatchEvent(new Event("matchup"));
  }

  /** Change the matchup. Picking the other side's team swaps the two. */
  function choose(change) {
    const chosen = { ...matchup, ...change };
    if (chosen.home === chosen.away) [chosen.home, chosen.away] = [matchup.away, matchup.home];
    show(chosen);
    const link = new URLSearchParams({ home: chosen.home, away: chosen.away });
    if (chosen.neutral) link.set("neutral", 1);
    location.replace(`#${link}`);
  }

  /** Make a team the host, against the one that was. */
  const pick = (team) => team === matchup.home || choose({ home: team, away: matchup.home });

  for (const side of ["home", "away"]) {
    byId(side).addEventListener("change", () => choose({ [side]: byId(side).value }));
  }
  for (const id of ["at-home", "neutral"]) {
    byId(id).addEventListener("change", () => choose({ neutral: id === "neutral" }));
  }
  byId("swap").addEventListener("click", () => choose({ home: matchup.away }));
  byId("play").addEventListener("click", () =>
    drawGame(matchup, matchups.game(matchup), { animate: true }),
  );
  for (const button of document.querySelectorAll("[data-team], [data-home]")) {
    button.addEventListener("click", () => {
      const { team, home, away, neutral } = button.dataset;
      if (team === undefined) choose({ home, away, neutral: neutral === "1" });
      else pick(team);
      byId("explorer").scrollIntoView({ block: "nearest" });
    });
  }

  const longNames = [...matchups.teams.keys()].some((name) => name.length > 7);
  document.body.classList.toggle("long-names", longNames);

  const link = new URLSearchParams(location.hash.slice(1));
  const linked = { home: link.get("home"), away: link.get("away"), neutral: link.has("neutral") };
  const known = [linked.home, linked.away].every((team) => matchups.teams.has(team));
  const [home, away] = matchups.teams.keys();
  show(known && linked.home !== linked.away ? linked : { home, away, neutral: false });

  return { pick, current: () => matchup };
})();
