// The address holds the whole state, so that every view can be linked and Back undoes the last step.
const stateOf = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
let shown = {};

function go(changes, inPlace = false) {
  // A dialog opens over the section, and closes back onto it.
  const stays = ["model", "versus", "figure"].some((key) => key in changes);
  const state = { ...stateOf(), ...(stays ? {} : { section: "" }), ...changes };
  if (state.sort === FIRST) state.sort = "";
  const hash = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  if (hash !== location.hash.slice(1)) {
    history.replaceState({ top: scrollY }, "");
    history[inPlace ? "replaceState" : "pushState"](null, "", `#${hash}`);
  }
  return render();
}

function toggle(dialog, open) {
  if (open && !dialog.open) dialog.showModal();
  if (!open && dialog.open) dialog.close();
}

/** A name that has come to stand for several sets of weights leads to each. */
function notFound(name) {
  const links = [...MODELS].filter(([link]) => link.replace(/ \((weights|network|run) \w+\)/g, "") === name).flatMap(([link, { title }]) => {
    const made = element("a", { href: `#${new URLSearchParams({ model: link })}` }, title);
    made.dataset.model = link;
    return [made, ". "];
  });
  return links.length ? [`“${name}” now names several models: `, ...links] : [`There is no model “${name}” on this board. `];
}

async function render() {
  const state = stateOf();
  const before = shown;
  shown = state;
  const key = state.sort === "name" || COLUMNS.has(state.sort) ? state.sort : FIRST;
  const order = `${key} ${state.reversed}`;
  if (ranked && order !== render.order) render.meaning = sortRanked(key, Boolean(state.reversed));
  render.order = order;
  byId("sort").value = key;
  if (byId("filter").value !== (state.filter ?? "")) byId("filter").value = state.filter ?? "";
  const status = [filterRows(state.filter ?? ""), render.meaning];

  const figure = all("[data-figure]").find((link) => link.dataset.figure === state.figure);
  if (figure && state.figure !== before.figure) {
    const { alt, src } = figure.querySelector("img");
    byId("figure-title").textContent = alt;
    byId("figure").lastElementChild.replaceChildren(element("div", { className: "scroll" }, element("img", { alt, src, onload: markOverflow })));
  }
  toggle(byId("figure"), Boolean(figure));

  const [view, other] = await Promise.all([viewOf(state.model), viewOf(state.versus)]);
  if (shown !== state) return;
  byId("status").replaceChildren(...(state.model && !view ? notFound(state.model) : []), status.filter(Boolean).join(" "));
  const fresh = view && (view !== render.view || !byId("model").open);
  if (fresh) showModel((render.view = view), go);
  if (view) {
    if (byId("versus")) byId("versus").value = other?.link ?? "";
    showDifference(view, other);
  }
  toggle(byId("model"), Boolean(view));
  if (fresh) byId("model").scrollTop = 0;
  if (state.section && (state.section !== before.section || render.jump)) {
    byId(`section=${state.section}`)?.focus({ preventScroll: true });
    byId(`section=${state.section}`)?.scrollIntoView();
  }
  render.jump = false;
  markOverflow();
}

offerSorting(go);
let typing = false;
byId("filter").addEventListener("input", ({ target }) => {
  // One word is one step, however many keys it takes.
  go({ filter: target.value }, typing);
  typing = true;
});
byId("filter").addEventListener("blur", () => (typing = false));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-model], a[data-figure], a[data-section]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  render.jump = "section" in link.dataset;
  go({ ...link.dataset });
});
for (const dialog of all("dialog")) {
  const close = (event) => {
    event.preventDefault();
    go({ [dialog.id]: "", versus: "" });
  };
  dialog.querySelector("button").addEventListener("click", close);
  dialog.addEventListener("cancel", close);
  // A browser may close it without asking, on a second Escape.
  dialog.addEventListener("close", () => dialog.open || !stateOf()[dialog.id] || go({ [dialog.id]: "", versus: "" }));
}
addEventListener("popstate", async ({ state }) => {
  typing = false;
  await render();
  // Left to itself, a browser may go to the top of the section that the address names.
  if (state) requestAnimationFrame(() => scrollTo(state));
});
addEventListener("resize", markOverflow);
document.addEventListener("toggle", markOverflow, true);
document.querySelector(".controls").hidden = false;
render();
