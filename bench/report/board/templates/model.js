// A model's view, and its paired difference from another.
const MODELS = new Map(DATA.models.map(([link, title, path]) => [link, { title, path }]));
const TERMS = new Map(DATA.terms);

function received(view) {
  MODELS.get(view.link).view = view;
}

function viewOf(link) {
  const model = MODELS.get(link);
  if (!model) return null;
  model.loading ??= new Promise((done) => document.head.append(element("script", { src: model.path, onload: done, onerror: done })));
  return model.loading.then(() => model.view);
}

/** A value and its interval on a scale, with a tick for each group of people. */
function bar([value, low, high], [from, to], ticks = []) {
  if (value === null) return null;
  const at = (x) => `${Math.min(100, Math.max(0, (100 * (x - from)) / (to - from)))}%`;
  const drawn = element("span", { className: "bar" });
  for (const [name, x] of Object.entries({ v: value, l: low ?? value, h: high ?? value, z: 0 })) drawn.style.setProperty(`--${name}`, at(x));
  ticks.forEach((x, place) => x === null || drawn.append(element("i", { className: `tick${place % 2}`, style: `left:${at(x)}` })));
  return drawn;
}

function breakdown({ title, groups, rows }) {
  const numbers = rows.flatMap(([, own, theirs]) => [...own, ...theirs]).filter((x) => x !== null);
  const scale = [Math.min(...numbers) < 0 ? Math.min(-1, ...numbers) : 0, Math.max(1, ...numbers)];
  const key = groups.map((group, place) => element("span", { className: `key tick${place % 2}` }, group));
  const lines = rows.flatMap(([part, own, theirs]) => {
    const beside = theirs.map((x, place) => (x === null ? "" : `${groups[place]}: ${number(x)}`)).filter(Boolean).join("; ");
    return [element("dt", {}, part), element("dd", {}, `${number(own[0])} `, small(beside), bar(own, scale, theirs))];
  });
  const caption = element("p", { className: "legend" }, `From ${number(scale[0])} to ${number(scale[1])}. The dot is the model, with its 95% interval. `, ...key);
  return element("details", { open: rows.length <= 12 }, element("summary", {}, title), caption, element("dl", { className: "parts" }, ...lines));
}

const pairs = (entries) => element("dl", {}, ...entries.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]));

const defined = (terms) => element("p", { className: "legend" }, terms.map(([term, text]) => `${term}: ${text}.`).join(" "));

function showModel(view, go) {
  const sections = [element("p", {}, view.about.map((text) => text.replace(/\.?$/, ".").replace(/^./, (s) => s.toUpperCase())).join(" "))];
  const scores = view.scores.map(({ title, text, numbers, people, rank, meaning }) => [
    [title, small(meaning)],
    [text, bar(numbers, [0, 1]), rank && element("small", { className: "check" }, `rank ${rank}`)],
    people || "no human score; 1 is the ideal",
  ]);
  const named = view.scores.flatMap(({ key, people }) => (TERMS.get(key) ?? []).filter(([term]) => people.includes(term)));
  const ceiling = ["ceiling", "the most that the noise in the human data lets a model reach"];
  sections.push(cardTable(["Test", "This model", "People"], scores, "scores measures"), defined([...named, ceiling]));
  const others = [...MODELS].filter(([link]) => link !== view.link).map(([link, { title }]) => new Option(title, link));
  const versus = element("select", { id: "versus", onchange: () => go({ versus: versus.value }) }, new Option("", ""), ...others);
  if (others.length) sections.push(element("p", { className: "controls" }, element("label", {}, "Compare with ", versus)));
  sections.push(element("div", { id: "difference", role: "status" }));
  for (const own of [view.series, view.layers].filter(Boolean)) sections.push(element("h3", {}, own.title), cardTable(own.header, own.rows));
  for (const { key, title, protocol, measures, breakdowns } of view.tasks) {
    const rows = measures.map(([name, value, people, meaning, notes]) => [[name, small(meaning)], [value, notes && element("small", { className: "check" }, notes)], people || "–"]);
    sections.push(element("h3", {}, `${title} `, small(protocol)), cardTable(["Measure", "This model", "For comparison"], rows, "scores measures"));
    sections.push(...breakdowns.map(breakdown));
    sections.push(defined(TERMS.get(key)));
  }
  sections.push(element("h3", {}, "How it was run"), pairs(Object.entries(view.how)));
  byId("model-title").textContent = view.title;
  byId("model").lastElementChild.replaceChildren(...sections);
}

/** As `bench compare` has it: the percentile interval of the paired resamples. */
function difference(a, b) {
  const [x, y] = [a, b].map(({ replicates }) => new Float32Array(Uint8Array.from(atob(replicates), (sign) => sign.charCodeAt(0)).buffer));
  const shared = Math.min(x.length, y.length);
  const apart = Float64Array.from({ length: shared }, (_, place) => x[place] - y[place]).filter(Number.isFinite).sort();
  const value = a.numbers[0] - b.numbers[0];
  if (apart.length < Math.max(20, shared / 2)) return [value, null, null];
  const quantile = (share) => {
    const at = share * (apart.length - 1);
    return apart[Math.floor(at)] + (at % 1) * (apart[Math.ceil(at)] - apart[Math.floor(at)]);
  };
  return [value, Math.min(value, quantile(0.025)), Math.max(value, quantile(0.975))];
}

function showDifference(first, second) {
  const rows = (second ? first.scores : []).flatMap((a) => {
    const b = second.scores.find(({ key }) => key === a.key);
    if (!b) return [];
    const own = [a.title, number(a.numbers[0]), number(b.numbers[0])];
    if (a.protocol !== b.protocol) return [[...own, "–", "other trials or people, so no comparison"]];
    if (a.numbers[0] === null || b.numbers[0] === null) return [[...own, "–", "a score is undefined"]];
    const [value, low, high] = difference(a, b);
    if (low === null) return [[...own, number(value), "no interval"]];
    // An interval that just misses 0 must not print as if it touched it.
    const nearest = Math.min(Math.abs(low), Math.abs(high));
    const [v, l, h] = [value, low, high].map((x) => number(x, nearest > 1e-6 && nearest < 0.005 ? 3 : 2));
    const verdict = low <= 1e-6 && high >= -1e-6 ? "too close to call" : `${(value > 0 ? first : second).title} is reliably higher`;
    return [[...own, `${v} [${l}, ${h}]`, verdict]];
  });
  const shown = rows.length ? cardTable(["Test", first.title, second.title, "Difference, with its paired 95% interval", "Verdict"], rows) : "";
  byId("difference").replaceChildren(shown || (second ? "These two took no test in common." : ""));
}
