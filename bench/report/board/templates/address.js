// The address holds the whole state, so that every view can be linked and Back undoes the last step.
const stateOf = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const SORTERS = new Map(all(".sorter").map((sorter) => [sorter, sortable(sorter, go)]));
let rendered = {};
let lastControl = null;

/** Keys that are pressed in one control, such as the letters of a word, are one step however many they are. */
function go(changes, control = null) {
  // A dialog opens over the section, and closes back onto it.
  const leaves = ["sort", "filter", "objective", "layer"].some((key) => key in changes);
  const state = { ...stateOf(), ...(leaves && { section: "" }), ...changes };
  const hash = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  if (hash !== location.hash.slice(1)) {
    history.replaceState({ top: scrollY }, "");
    history[control && control === lastControl ? "replaceState" : "pushState"](null, "", `#${hash}`);
    lastControl = control;
  }
  return render(Boolean(changes.section));
}

function toggle(dialog, open) {
  if (open && !dialog.open) dialog.showModal();
  if (!open && dialog.open) dialog.close();
}

/** A name that has come to stand for several sets of weights leads to each. */
function notFound(name) {
  const namesakes = DATA.models.filter(({ link }) => link.replace(/ \((weights|network|run) \w+\)/g, "") === name);
  const links = namesakes.flatMap(({ link, title }) => [linkTo({ model: link }, title), ". "]);
  return links.length ? [`“${name}” now names several models: `, ...links] : [`There is no model “${name}” on this board. `];
}

function renderTables(state) {
  const layer = state.layer === "best" && byId("layer") ? "best" : "output";
  if (byId("layer")) byId("layer").value = layer === "best" ? layer : "";
  for (const part of all("[data-layer]")) part.hidden = part.dataset.layer !== layer;
  if (byId("filter").value !== (state.filter ?? "")) byId("filter").value = state.filter ?? "";
  const status = [state.model, state.versus].filter((name) => name && !MODELS.has(name)).flatMap(notFound);
  if (byId("objective")) byId("objective").value = state.objective ?? "";
  status.push(...filterRows(state.filter ?? "", byId("objective")?.value));
  for (const [sorter, sort] of SORTERS) {
    const meaning = sort(state);
    if (sorter.dataset.layer === layer && !byId(sorter.dataset.table).hidden) status.push(...meaning);
  }
  byId("status").replaceChildren(...status);
}

async function render(jump = false) {
  const [state, before] = [stateOf(), rendered];
  rendered = state;
  renderTables(state);

  const figure = all("[data-figure]").find((link) => link.dataset.figure === state.figure);
  if (figure && state.figure !== before.figure) {
    const { alt, src } = figure.querySelector("img");
    byId("figure-title").textContent = alt;
    byId("figure").lastElementChild.replaceChildren(element("div", { className: "scroll" }, element("img", { alt, src, onload: markOverflow })));
  }
  toggle(byId("figure"), Boolean(figure));

  const [model, other] = [MODELS.get(state.model), MODELS.get(state.versus)];
  if (other && !other.html) byId("difference")?.replaceChildren(loading(other));
  if (model && !model.html) {
    showLoading(model);
    toggle(byId("model"), true);
  }
  await Promise.all([load(model), load(other)]);
  if (rendered !== state) return;
  const fresh = model && (state.model !== before.model || !byId("model").open || !byId("versus"));
  if (fresh) showModel(model, state.model, go);
  if (model?.html) {
    byId("versus").value = other?.link ?? "";
    byId("difference").replaceChildren(difference(model, other, go));
  }
  toggle(byId("model"), Boolean(model));
  markOverflow();
  if (fresh) byId("model").scrollTop = 0;
  if (model && other && (fresh || state.versus !== before.versus)) byId("comparison")?.scrollIntoView();
  if (state.section && (state.section !== before.section || jump)) {
    byId(`section=${state.section}`)?.focus({ preventScroll: true });
    byId(`section=${state.section}`)?.scrollIntoView();
  }
}

byId("filter").addEventListener("input", ({ target }) => go({ filter: target.value }, target));
byId("layer")?.addEventListener("change", ({ target }) => go({ layer: target.value }, target));
byId("objective")?.addEventListener("change", ({ target }) => go({ objective: target.value }, target));
for (const event of ["focusout", "pointerdown"]) addEventListener(event, () => (lastControl = null));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-model], a[data-figure], a[data-section]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go({ model: "", versus: "", ...link.dataset });
});
for (const dialog of all("dialog")) {
  const close = (event) => {
    event.preventDefault();
    go({ [dialog.id]: "", versus: "" });
  };
  dialog.querySelector("button").addEventListener("click", close);
  dialog.addEventListener("cancel", close);
  // A browser may close it without asking, on a second Escape.
  dialog.addEventListener("close", (event) => dialog.open || !stateOf()[dialog.id] || close(event));
}
addEventListener("popstate", async ({ state }) => {
  lastControl = null;
  await render();
  // Left to itself, a browser may go to the top of the section that the address names.
  if (state) requestAnimationFrame(() => scrollTo(state));
});
addEventListener("resize", markOverflow);
document.addEventListener("toggle", markOverflow, true);
for (const controls of all(".controls")) controls.hidden = false;
render();
