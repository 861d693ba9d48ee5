for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.querySelectorAll("th[data-first]")];
  const body = table.tBodies[0];
  const rows = [...body.rows];

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const flipped = { ascending: "descending", descending: "ascending" };
      const order = flipped[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", order);

      const value = (row) => row.cells[heading.cellIndex].dataset.value;
      const compare = heading.classList.contains("name")
        ? (a, b) => value(a).localeCompare(value(b), undefined, { numeric: true })
        : (a, b) => value(a) - value(b);
      const sign = order === "ascending" ? 1 : -1;
      body.append(...[...rows].sort((a, b) => sign * compare(a, b)));
    });
  }
}
