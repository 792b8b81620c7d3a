// The main table: sorting, and the ranks and ties that follow it; and the filter.
const COLUMNS = new Map(DATA.columns);
const [FIRST] = COLUMNS.keys();
const ranked = byId("ranked");
const ROWS = ranked ? [...ranked.tBodies[0].rows] : [];
const squeezed = (text) => text.toLowerCase().normalize("NFKD").replace(/[^\p{L}\p{N}]/gu, "");
const FILTERED = all("tr[data-name]").map((row) => {
  return [row, [row.dataset.name, ...all(".name > *", row).map((part) => part.textContent)].map(squeezed).join(" ")];
});

/** A measure that is no test's score gets a column while the table is sorted by it. */
function showMeasure(column) {
  for (const part of all(".measure", ranked)) part.remove();
  if (!column.measure) return;
  const add = (row, tag, ...content) => {
    const cell = element(tag, { className: "measure" }, ...content);
    cell.dataset.label = `${column.title}: ${column.measure}`;
    row.cells[1].after(cell);
    return cell;
  };
  add(ranked.tHead.rows[0], "th", column.title, small(column.measure)).scope = "col";
  ROWS.forEach((row, place) => add(row, "td", `${column.texts[place][0]} `, small(column.texts[place][1])));
  const references = new Map(Object.entries(column.references));
  for (const row of ranked.tFoot.rows) {
    add(row, "td", references.get(row.cells[1].textContent) ?? "–");
    references.delete(row.cells[1].textContent);
  }
  for (const [name, value] of references) {
    const row = element("tr", { className: "measure" }, element("td", { className: "rank" }), element("th", { className: "name" }, name));
    add(ranked.tFoot.appendChild(row), "td", value);
  }
}

function sortRanked(key, reversed) {
  const column = COLUMNS.get(key) ?? COLUMNS.get(FIRST);
  const { values } = column;
  const sign = column.lowerIsBetter ? 1 : -1;
  const known = [...ROWS.keys()].filter((place) => values[place] !== null).sort((a, b) => sign * (values[a] - values[b]));
  const ranks = [];
  known.forEach((place, turn) => (ranks[place] = turn && values[place] === values[known[turn - 1]] ? ranks[known[turn - 1]] : turn + 1));
  showMeasure(column);
  ROWS.forEach((row, place) => {
    row.firstElementChild.textContent = column.ranks?.[place] ?? (column.unranked ? "–" : ranks[place] ?? "–");
    row.lastElementChild.textContent = column.ties?.[place] ?? "not tested";
  });
  const title = (place) => ROWS[place].querySelector("a").textContent;
  const order = key === "name" ? [...ROWS.keys()].sort((a, b) => title(a).localeCompare(title(b), "en", { numeric: true })) : known;
  // A missing value goes last in either direction.
  const missing = key === "name" ? [] : [...ROWS.keys()].filter((place) => values[place] === null);
  ranked.tBodies[0].replaceChildren(...[...(reversed ? order.reverse() : order), ...missing].map((place) => ROWS[place]));
  for (const heading of ranked.tHead.rows[0].cells) {
    const rising = (key === "name" || column.lowerIsBetter) !== reversed;
    if (heading.dataset.key === key || heading.matches(".measure")) heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    else heading.removeAttribute("aria-sort");
  }
  return `Ranked by ${column.title}${column.measure && `, ${column.measure}`}: ${column.meaning}`;
}

function filterRows(text) {
  const words = text.split(/\s+/).map(squeezed).filter(Boolean);
  const shown = new Set();
  for (const [row, known] of FILTERED) {
    row.hidden = !words.every((word) => known.includes(word));
    if (!row.hidden && !row.closest("details")) shown.add(row.dataset.name);
  }
  return words.length ? `${shown.size} ${shown.size === 1 ? "model matches" : "models match"}.` : "";
}

function offerSorting(go) {
  const select = byId("sort");
  select.parentElement.hidden = !ranked;
  const groups = new Map();
  for (const [key, { title, measure }] of COLUMNS) {
    if (measure && !groups.has(title)) groups.set(title, element("optgroup", { label: title }));
    (measure ? groups.get(title) : select).append(new Option(measure || title, key));
  }
  select.append(new Option("Name", "name"), ...groups.values());
  select.addEventListener("change", () => go({ sort: select.value, reversed: "" }));
  for (const heading of all("[data-key]")) {
    const { key } = heading.dataset;
    const onclick = () => go({ sort: key, reversed: select.value === key && !stateOf().reversed ? "1" : "" });
    heading.append(element("button", { type: "button", onclick }, ...heading.childNodes));
  }
}
