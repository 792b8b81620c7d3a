"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const measure = document.getElementById("measure");

function sortBy(heading, direction) {
  const table = heading.closest("table");
  const sign = direction === "ascending" ? 1 : -1;
  const value = (row) => parseFloat(row.cells[heading.cellIndex].dataset.value);
  const compare = heading.cellIndex === 0
    ? (a, b) => sign * a.dataset.name.localeCompare(b.dataset.name, "en", { numeric: true })
    // A missing value goes last in either direction.
    : (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  for (const other of all("thead th", table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction);
}

function applyFilter() {
  const wanted = filter.value.trim().toLowerCase();
  const rows = all(".scores tbody tr");
  for (const row of rows) row.hidden = !row.dataset.name.toLowerCase().includes(wanted);
  const count = wanted ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows match.` : "";
  const meaning = measure.selectedOptions[0].dataset.meaning || "";
  document.getElementById("status").textContent = [meaning, count].filter(Boolean).join(" · ");
}

function showMeasure() {
  const chosen = measure.value;
  for (const table of all(".scores.live")) {
    for (const cell of all("[data-column]", table)) {
      cell.hidden = chosen === "" ? !("headline" in cell.dataset) : cell.dataset.column !== chosen;
    }
    // Only the overall score and the headlines have ranks and ties.
    for (const part of all("[data-standing]", table)) part.hidden = Number(part.dataset.standing) !== Number(chosen);
    for (const row of all("tfoot tr", table)) row.hidden = !row.querySelector("[data-known]:not([hidden])");
    const heading = table.querySelector(`thead [data-column="${Number(chosen)}"]`);
    sortBy(heading, heading.dataset.better);
  }
  applyFilter();
}

for (const button of all("thead button")) {
  button.addEventListener("click", () => {
    const heading = button.closest("th");
    const reverse = { ascending: "descending", descending: "ascending" };
    sortBy(heading, reverse[heading.getAttribute("aria-sort")] || heading.dataset.better || "ascending");
  });
}
for (const button of all("[data-open]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.open).showModal());
}
filter.addEventListener("input", applyFilter);
measure.addEventListener("change", showMeasure);
document.querySelector(".controls").hidden = false;
// A browser may restore the controls' values when the page is loaded again.
addEventListener("pageshow", showMeasure);
