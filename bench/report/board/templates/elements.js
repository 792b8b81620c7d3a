// All text goes in as text nodes, so that no name is ever markup.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== ""));
  return made;
}

const small = (text) => element("small", {}, text);
const number = (value, digits = 2) => (value === null ? "–" : value.toFixed(digits).replace(/^-(?=[0.]*$)/, ""));

/** A table that becomes a list of cards on a narrow screen, so each cell carries its column's name. */
function cardTable(header, rows, className = "scores") {
  const cell = (content, place) => {
    const made = element(place ? "td" : "th", place ? {} : { scope: "row", className: "name" }, ...[content].flat());
    if (place) made.dataset.label = header[place];
    return made;
  };
  const head = element("thead", {}, element("tr", {}, ...header.map((text) => element("th", { scope: "col" }, text))));
  const body = element("tbody", {}, ...rows.map((row) => element("tr", {}, ...row.map(cell))));
  return element("div", { className: "scroll" }, element("table", { className }, head, body));
}

/** Whatever is wider than its box says so, and can be scrolled by keyboard. */
function markOverflow() {
  for (const box of all(".scroll")) {
    const wide = box.scrollWidth > box.clientWidth + 1;
    if (wide === box.hasAttribute("tabindex")) continue;
    if (wide) box.before(element("p", { className: "wider" }, "Scroll sideways to see all of it →"));
    else box.previousElementSibling.remove();
    wide ? (box.tabIndex = 0) : box.removeAttribute("tabindex");
  }
}
