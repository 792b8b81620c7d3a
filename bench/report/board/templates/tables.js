// Sorting and filtering. Python works out every rank and tie, and the page only moves them.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const MEASURES = new Map(DATA.measures);
const byTitle = new Intl.Collator("en", { numeric: true }).compare;

/** All text goes in as text nodes, so that no name is ever markup. */
function element(tag, { data, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.dataset, data);
  made.append(...children);
  return made;
}

const small = (text) => element("small", {}, text);
const linkTo = (data, text) => element("a", { href: `#${new URLSearchParams(data)}`, data }, text);

/** A measure that is no test's score gets a column while the table is sorted by it. */
function showMeasure(table, rows, measure) {
  for (const part of all(".measure", table)) part.remove();
  if (!measure) return;
  const add = (row, tag, ...content) => {
    row.cells[1].after(element(tag, { className: "measure", data: { label: `${measure.title}: ${measure.name}` } }, ...content));
  };
  add(table.tHead.rows[0], "th", measure.title, small(measure.name));
  rows.forEach((row, place) => add(row, "td", `${measure.cells[place][1]} `, small(measure.cells[place][2])));
  const references = new Map(measure.references);
  for (const row of table.tFoot.rows) {
    add(row, "td", references.get(row.cells[1].textContent) ?? "–");
    references.delete(row.cells[1].textContent);
  }
  for (const [name, value] of references) {
    const row = element("tr", { className: "measure" }, element("td", { className: "rank" }), element("th", { className: "name" }, name));
    add(table.tFoot.appendChild(row), "td", value);
  }
}

/** Give a table its controls, and return the function that sorts it as the address says. */
function sortable(sorter, go) {
  const table = byId(sorter.dataset.table);
  const [sortKey, reverseKey] = [sorter.dataset.sorts, sorter.dataset.sorts === "sort" ? "reversed" : "like-reversed"];
  const [select, reverse] = all("select, button", sorter);
  const rows = [...table.tBodies[0].rows];
  const [byName, ...headings] = all("[data-key]", table);
  const keys = headings.map((heading) => heading.dataset.key);
  const measures = table.id === "ranked" ? MEASURES : new Map();
  const choose = (key, reversed, control) => go({ [sortKey]: key === keys[0] ? "" : key, [reverseKey]: reversed ? "1" : "" }, control);
  let now = {};

  for (const heading of [...headings, byName]) {
    const { key } = heading.dataset;
    select.append(new Option(heading === byName ? "Name" : heading.firstChild.textContent, key));
    const onclick = () => choose(key, now.key === key && !now.reversed);
    heading.prepend(element("button", { type: "button", onclick }, heading.firstChild));
  }
  for (const [key, { title, name }] of measures) {
    if (select.lastChild.label !== title) select.append(element("optgroup", { label: title }));
    select.lastChild.append(new Option(name, key));
  }
  select.onchange = () => choose(select.value, false, select);
  reverse.onclick = () => choose(now.key, !now.reversed);

  return (state) => {
    const key = [...select.options].some(({ value }) => value === state[sortKey]) ? state[sortKey] : keys[0];
    const reversed = Boolean(state[reverseKey]);
    const dropped = key !== state[sortKey] && MEASURES.get(state[sortKey]);
    const why = dropped ? [`Only a test's own score has a best layer, so this table is not sorted by ${dropped.name}. `] : [];
    if (key === now.key && reversed === now.reversed) return [...why, ...now.meaning];
    const [measure, column] = [measures.get(key), Math.max(keys.indexOf(key), 0)];
    showMeasure(table, rows, measure);
    const places = rows.map((row, place) => {
      const { rank = "–", ties = "" } = measure ? { rank: measure.cells[place][0], ties: "not tested" } : (all("[data-rank]", row)[column]?.dataset ?? {});
      row.firstElementChild.textContent = measure?.unranked ? "–" : rank;
      row.lastElementChild.textContent = ties;
      return { row, rank: key === "name" ? 0 : Number(rank), title: row.querySelector("a").textContent };
    });
    const order = places.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank || byTitle(a.title, b.title));
    // A row with no rank goes last in either direction.
    const unranked = places.filter(({ rank }) => Number.isNaN(rank));
    table.tBodies[0].replaceChildren(...[...(reversed ? order.reverse() : order), ...unranked].map(({ row }) => row));
    const direction = (key === "name" || Boolean(measure?.rising)) !== reversed ? "ascending" : "descending";
    for (const heading of table.tHead.rows[0].cells) heading.ariaSort = heading.dataset.key === key || heading.matches(".measure") ? direction : null;
    select.value = key;
    reverse.ariaPressed = reversed;
    const by = measure ? `${measure.title}, ${measure.name}: ${measure.meaning}` : `${headings[column].firstChild.textContent}: ${headings[column].dataset.meaning}`;
    const groups = measure?.hasGroups ? [" Only ", linkTo({ section: ":groups" }, "the table of groups"), " says which model is most like a group."] : [];
    now = { key, reversed, meaning: [`Ranked by ${by}`, ...groups] };
    return [...why, ...now.meaning];
  };
}

const squeezed = (text) => text.toLowerCase().normalize("NFKD").replace(/[^\p{L}\p{N}]/gu, "");
const KEYWORDS = DATA.models.map((model) => [model, squeezed(model.keywords)]);

/** Hide the ranked rows that do not match, and return a sentence that also leads to the matches listed apart. */
function filterRows(text, chosen) {
  // A plural finds its singular. An objective's name finds that objective, and not others whose name holds it.
  const typed = text.trim().toLowerCase();
  const named = DATA.models.find(({ objective }) => objective && [objective, `${objective}s`].includes(typed))?.objective;
  const words = named ? [] : text.split(/\s+/).map((word) => squeezed(word).replace(/(?<=..)s$/, "")).filter(Boolean);
  const objectives = [chosen, named].filter(Boolean);
  const fitsText = (name, keywords) => words.every((word) => keywords.includes(word)) || (text.includes(":") && name.startsWith(text.trim()));
  const fits = ([{ name, objective }, keywords]) => objectives.every((one) => one === objective) && fitsText(name, keywords);
  const matches = new Map(KEYWORDS.filter(fits).map(([model]) => [model.link, model]));
  const ranked = new Set();
  for (const link of all("[data-layer] tbody [data-model]")) {
    link.closest("tr").hidden = !matches.has(link.dataset.model);
    if (matches.has(link.dataset.model)) ranked.add(link.dataset.model);
  }
  for (const table of all("[data-layer] table")) table.hidden = !ranked.size;
  if (!words.length && !objectives.length) return [];
  const apart = [...matches.values()].filter(({ link }) => !ranked.has(link));
  const links = apart.slice(0, 10).flatMap(({ link, title }) => [", ", linkTo({ model: link }, title)]).slice(1);
  const count = ranked.size === 1 ? "1 ranked model matches. " : `${ranked.size || "No"} ranked model${ranked.size ? "s match" : " matches"}. `;
  return [count, ...(apart.length ? ["Listed apart: ", ...links, apart.length > 10 ? ` and ${apart.length - 10} more. ` : ". "] : [])];
}

/** Whatever is wider than its box says so, and can be scrolled by keyboard. */
function markOverflow() {
  for (const [box, wide] of all(".scroll").map((box) => [box, box.scrollWidth > box.clientWidth + 1])) {
    box.classList.toggle("fits", !wide);
    if (wide === box.hasAttribute("tabindex")) continue;
    if (wide) box.before(element("p", { className: "wider" }, "Scroll sideways to see all of it →"));
    else box.previousElementSibling.remove();
    wide ? (box.tabIndex = 0) : box.removeAttribute("tabindex");
  }
}
