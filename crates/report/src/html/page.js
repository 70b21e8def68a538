const data = JSON.parse(document.getElementById("data").textContent);
const sources = new Map(Object.entries(data.sources).map(([file, text]) => [file, text.replace(/^\uFEFF/, "").replace(/\r?\n$/, "").split(/\r?\n/)]));
// A view is one violation, or a part that has none.
const views = data.parts.flatMap((part) => part.violations.length
  ? part.violations.map((violation, at) => ({ part, violation, steps: part.steps[at] })) : [{ part, steps: [] }]);
if (data.index) views.push({ part: { ...data.index, verdict: data.verdict, name: "all", invariants: [], reasons: [] }, steps: [], isIndex: true });
// With more, the index lists them.
const MOST_CHOICES = 24;
const shown = { view: 0, step: 0, file: null };

const verdict = (name) => element("span", { class: `verdict ${name}` }, name);
const threadName = (thread) => (thread ? `thread ${thread}` : "main thread");
const placeText = (place) => (place.line ? `${place.file}:${place.line}` : place.function);
const placeLink = (place) => place && element("button", { class: "place", click: () => showLine(place) }, placeText(place));
const section = (title, content) => content.length > 0 && [element("h2", {}, title), content];
const table = (rows) => (rows.length ? [element("table", {}, rows.map((cells) => element("tr", {}, cells)))] : []);
const cell = (content, style = "") => element("td", { class: style }, content);
const invariantLines = (invariant) => [...invariant.holds.map((formula) => `invariant: ${formula}`),
  ...(invariant.decreases.length ? [`decreases: ${invariant.decreases.join(", then ")}`] : [])];

// Each has a place, a text and a style.
function remarksOf({ part, violation }) {
  if (violation) return [[violation.location, violation.message, "unsafe"], ...violation.related.map((related) => [related.location, related.message, ""])];
  return [...part.invariants.flatMap((invariant) => invariantLines(invariant).map((line) => [invariant.location, line, "safe"])),
    ...part.reasons.filter((reason) => reason.location).map((reason) => [reason.location, reason.message, "unknown"])];
}

function showFile(file) {
  const view = views[shown.view], remarks = remarksOf(view).filter(([place]) => place.file === file);
  const coverage = new Map(Object.entries(view.part.coverage)).get(file) ?? {};
  const checks = new Map(Object.entries(view.part.lines)).get(file) ?? {};
  const tabs = [...sources.keys()].map((name) => element("button", { "aria-current": name === file, click: () => showFile(name) }, name));
  const lines = (sources.get(file) ?? []).map((text, at) => {
    const own = remarks.filter(([place]) => place.line === at + 1);
    const style = own.some((remark) => remark[2] === "unsafe") ? "fault" : { true: "covered", false: "missed" }[coverage[at + 1]] ?? "";
    const open = checks[at + 1], standing = open ? (open.length ? "open" : "proved") : "";
    const title = open?.length ? { title: `open: ${open.join(", ")}` } : {};
    return [element("div", { class: `line ${style} ${standing}`, "data-line": at + 1, ...title }, text), own.map(([, text, style]) => element("div", { class: `remark ${style}` }, text))];
  });
  refill("source", element("div", { class: "files" }, tabs), lines.length ? lines : element("p", { class: "remark" }, "There is no source to show."));
  shown.file = file;
}

function showLine(place) {
  if (place.file !== shown.file) showFile(place.file);
  document.querySelector(".line.current")?.classList.remove("current");
  const line = document.querySelector(`.line[data-line="${Number(place.line)}"]`);
  if (line) line.classList.add("current"), reveal(document.getElementById("source"), line);
}

function showStep(wanted) {
  const { steps } = views[shown.view];
  if (!steps.length) return;
  shown.step = Math.max(0, Math.min(steps.length - 1, wanted));
  const step = steps[shown.step], rows = document.querySelectorAll("#lanes [role=option]");
  rows.forEach((row, at) => row.setAttribute("aria-selected", at === shown.step));
  reveal(document.getElementById("lanes"), rows[shown.step]);
  refill("position", `step ${shown.step + 1} of ${steps.length}`);
  const heapStart = step.state.includes("heap:") ? step.state.indexOf("heap:") : step.state.length;
  refill("variables", element("pre", { class: "change" }, step.changes.join("\n")), element("pre", {}, step.state.slice(0, heapStart).join("\n")));
  refill("heap", heapDrawing(step.state));
  showLine(step.location);
}

function traceOf({ violation, steps }) {
  const threads = [...new Set(steps.map((step) => step.thread ?? 0))].sort((a, b) => a - b);
  const textOf = (step) => `${step.location.line || ""}  ${step.changes.join("; ") || (sources.get(step.location.file)?.[step.location.line - 1] ?? "").trim()}`;
  const row = (step, at) => element("div", { class: "row", role: "option", click: () => showStep(at) },
    threads.map((thread) => element("div", { class: "step" }, thread === (step.thread ?? 0) && textOf(step))));
  const moves = [["First", () => 0], ["Back", () => shown.step - 1], ["Next", () => shown.step + 1], ["Last", () => Infinity]];
  const inputs = violation.inputs.slice(0, 50).map((input) => [cell(`${input.name ?? input.source} = ${input.value}`, "value"), cell(placeLink(input.location))]);
  return [steps.length > 0 && [element("h2", {}, "Trace"),
    element("div", { class: "controls" }, moves.map(([name, target]) => element("button", { click: () => showStep(target()) }, name)),
      element("span", { id: "position", "aria-live": "polite" }), element("span", { class: "faint" }, "← → step, Home, End")),
    element("div", { id: "lanes", role: "listbox", tabindex: 0, "aria-label": "Steps" },
      element("div", { class: "row titles" }, threads.map((thread) => element("div", { class: "lane" }, threadName(thread)))), steps.map(row)),
    element("h2", {}, "Variables"), element("div", { id: "variables" }), element("h2", {}, "Heap"), element("div", { id: "heap" })],
    section("Inputs", table(inputs)), section("A client that shows it", violation.client ? [element("pre", { id: "client" }, violation.client)] : [])];
}

function checksOf({ checks, covered }) {
  if (!checks) return [];
  const key = (style, text) => element("span", { class: `key ${style}` }, text);
  const open = checks.open.slice(0, 50).map((check) => [cell(check.kind, "whole"), cell(placeLink(check.location))]);
  return [element("p", {}, `${checks.proved} of ${checks.total} proved`), covered && element("p", {}, `The search covered ${covered.message}.`),
    element("p", { id: "legend" }, key("proved", "all checks of the line are proved"), key("open", "some are open")),
    table(open), checks.open.length > open.length && element("p", { class: "faint" }, `and ${checks.open.length - open.length} more`)];
}

function findingsOf(part) {
  const invariants = part.invariants.map((invariant) => element("div", { class: "invariant" }, `${invariant.kind} at `, placeLink(invariant.location),
    element("pre", {}, invariantLines(invariant).join("\n") || "needs no invariant")));
  const coverage = Object.entries(part.coverage).map(([file, lines]) => {
    const all = Object.values(lines), missed = Object.keys(lines).filter((line) => !lines[line]);
    return [cell(placeLink({ file, line: missed[0] ?? 1 })), cell(`${all.length - missed.length} of ${all.length} lines that the checks depend on were reached`)];
  });
  const bar = (seconds) => Object.assign(element("div", { class: "bar" }), { style: `width: ${(140 * seconds) / part.stats.seconds}px` });
  const times = part.times.map(([name, seconds, detail]) => [cell(name, "whole"), cell(`${seconds.toFixed(2)} s`, "whole"), cell(bar(seconds)), cell(detail, "faint")]);
  return [section("Why the verdict is unknown", remarkList(part.reasons)), section("Checks", checksOf(part)), section("Invariants", invariants),
    section("Coverage", coverage.length ? [table(coverage), element("p", {}, element("span", { class: "key covered" }, "reached"), element("span", { class: "key missed" }, "not reached"))] : []),
    section("Where the time went", table(times))];
}

function remarkList(remarks) {
  return remarks.map((remark) => element("p", {}, remark.message, " ", placeLink(remark.location), remark.help && element("span", { class: "faint" }, ` (${remark.help})`)));
}

function indexOf({ alarms, files, preconditions }) {
  const link = (name) => element("button", { class: "place", click: () => showView(views.findIndex((view) => view.part.name === name)) }, name);
  const alarm = (own) => [cell(own.kind, "whole"), cell(placeLink(own.location)), cell(own.entries.map((name) => [link(name), " "]))];
  const file = (own) => [cell(placeLink({ file: own.file, line: 0, function: own.file })), cell(`${own.proved} of ${own.checks} checks proved`, "whole"),
    cell(own.lines > 0 && `${own.covered} of ${own.lines} lines covered`, "whole")];
  const entry = (part) => [cell(verdict(part.verdict), "whole"), cell(link(part.name), "whole"), cell((part.violations[0] ?? part.reasons.at(-1))?.message, "faint")];
  return [section("Alarms", table(alarms.map(alarm))), section("Files", table(files.map(file))),
    section("Preconditions to review", table(preconditions.map((own) => [cell(link(own.function), "whole"), cell(own.condition, "value")]))),
    section("Entries", table(data.parts.map(entry)))];
}

function showIndex(index) {
  const counts = ["safe", "unsafe", "unknown", "error"].map((name) => [data.parts.filter((part) => part.verdict === name).length, name]);
  refill("heading", element("h1", {}, verdict(data.verdict), counts.filter(([count]) => count).map((count) => count.join(" ")).join(", ")));
  refill("details", indexOf(index));
  showFile(index.alarms[0]?.location.file ?? index.files[0]?.file ?? sources.keys().next().value);
}

function showView(at) {
  shown.view = (at + views.length) % views.length;
  const view = views[shown.view], { part, violation } = view;
  refill("choices", views.length > 1 && views.map((other, at) => (views.length <= MOST_CHOICES || other.isIndex) && element("button", { "aria-current": at === shown.view, click: () => showView(at) },
    verdict(other.part.verdict), other.violation ? `${other.part.name}: ${other.violation.kind} at ${placeText(other.violation.location)}` : other.part.name)));
  if (view.isIndex) return showIndex(part);
  refill("heading", element("h1", {}, verdict(part.verdict), violation?.message ?? part.summary),
    element("p", { class: "faint" }, violation ? [`${violation.kind} (CWE-${violation.cwe}) in ${violation.location.function}, at `, placeLink(violation.location)] : `checked: ${part.checked.join(", ")}`));
  refill("details", violation ? traceOf(view) : findingsOf(part), section("Warnings", remarkList(part.warnings)), section("Assumptions", remarkList(part.assumptions)));
  const first = remarksOf(view)[0]?.[0];
  showFile(first?.file ?? Object.keys(part.coverage)[0] ?? part.checks?.open.find((check) => check.location.line)?.location.file ?? sources.keys().next().value);
  if (first) showLine(first);
  showStep(Infinity);
}

document.addEventListener("keydown", (event) => {
  const stepBy = (distance) => () => showStep(shown.step + distance);
  const steps = { ArrowLeft: stepBy(-1), ArrowUp: stepBy(-1), k: stepBy(-1), ArrowRight: stepBy(1), ArrowDown: stepBy(1), j: stepBy(1), Home: stepBy(-Infinity), End: stepBy(Infinity) };
  const actions = { n: () => showView(shown.view + 1), p: () => showView(shown.view - 1), ...(views[shown.view].steps.length ? steps : {}) };
  if (Object.hasOwn(actions, event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) event.preventDefault(), actions[event.key]();
});
document.title = `cinch: ${data.verdict}`;
showView(views.length > MOST_CHOICES && data.index ? -1 : Math.max(0, views.findIndex((view) => view.violation)));
