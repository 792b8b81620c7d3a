// A model's view, and its difference from another. A run's link leads to its recipe.
const MODELS = new Map(DATA.models.flatMap((model) => [...model.runs, model.link].map((link) => [link, model])));

function received({ link, html, differences }) {
  Object.assign(MODELS.get(link), { html, differences: new Map(differences) });
}

/** A load that failed is forgotten, so that the next one tries again. */
async function load(model) {
  if (!model || model.html) return;
  model.loading ??= new Promise((done) => document.head.append(element("script", { src: model.path, onload: done, onerror: done })));
  await model.loading;
  model.loading = null;
}

function failure(model, retry) {
  const again = element("button", { type: "button", onclick: retry }, "Try again");
  return element("p", { role: "alert" }, `The view of ${model.title} could not be loaded from ${model.path}. `, again);
}

const loading = (model) => element("p", { role: "status" }, `Loading ${model.title}…`);

function showLoading(model) {
  byId("model-title").textContent = model.title;
  byId("model").lastElementChild.replaceChildren(loading(model));
}

/** The focus goes along, so that the keyboard and a screen reader go on from there. */
function jumpTo(part) {
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView();
}

function showModel(model, asked, go) {
  const view = byId("model").lastElementChild;
  byId("model-title").textContent = model.title;
  if (!model.html) return view.replaceChildren(failure(model, () => go({})));
  // The view was written by the same templates as this page, which escape all text.
  view.innerHTML = model.html;
  if (asked !== model.link) view.prepend(element("p", { className: "lead" }, `${asked} is one run of this recipe. Its own scores are listed under Runs.`));
  const others = DATA.models.filter((other) => other !== model && other.table === model.table).sort((a, b) => byTitle(a.title, b.title));
  const versus = element("select", { id: "versus", onchange: () => go({ versus: versus.value }, versus) }, new Option("", ""));
  versus.append(...others.map(({ title, link }) => new Option(title, link)));
  const label = element("p", { className: "controls", hidden: !others.length }, element("label", {}, "Compare with ", versus));
  byId("comparison").append(label, element("div", { id: "difference", role: "status" }));
  if (others.length) byId("comparison").dataset.menu = "Compare";
  const jump = (part) => element("button", { type: "button", onclick: () => jumpTo(part) }, part.dataset.menu);
  view.querySelector("nav span").replaceWith(...all("[data-menu]", view).map(jump));
}

function difference(model, other, go) {
  if (!other || other === model) return "";
  if (!other.html) return failure(other, () => go({}));
  // Only one of the two may hold their difference, and it is then named first.
  const [first, second] = model.differences.has(other.link) ? [model, other] : [other, model];
  const lines = first.differences.get(second.link);
  if (!lines?.length) {
    const far = `The page sets each model against ${DATA.mostPaired} others at most: the baselines and the leading models.`;
    const why = lines || model.table !== other.table ? "In their tables, these two have no score on the same trials." : far;
    const quoted = ({ name }) => `'${name.replaceAll("'", "'\\''")}'`;
    return element("p", {}, `${why} This pair is left to `, element("code", {}, `bench compare ${quoted(model)} ${quoted(other)}`), ".");
  }
  const header = ["Test", first.title, second.title, "The first less the second", "Verdict"];
  const verdicts = { 1: `${first.title} is reliably higher`, "-1": `${second.title} is reliably higher`, 0: "too close to call", null: "no interval" };
  const rows = lines.map(([title, a, b, apart, verdict]) => {
    const cells = [a, b, apart, verdicts[verdict]].map((text, place) => element("td", { data: { label: header[place + 1] } }, text));
    return element("tr", {}, element("th", { scope: "row", className: "name" }, title), ...cells);
  });
  const head = element("thead", {}, element("tr", {}, ...header.map((text) => element("th", { scope: "col" }, text))));
  const seeds = [first, second].map(({ title, runs }) => (runs.length ? `covers the training seeds of ${title}` : `takes ${title} as one set of weights`));
  const covers = element("p", { className: "legend" }, `Each 95% interval is paired over the stimuli. It ${seeds.join(", and ")}.`);
  return element("div", {}, element("table", { className: "scores" }, head, element("tbody", {}, ...rows)), covers);
}
