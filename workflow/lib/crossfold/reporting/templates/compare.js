// Shows the comparison of two models. reporting/pairs.py supplies every number.

const MISSING_VALUE = "–";
const PERCENT = new Intl.NumberFormat("en", {
  style: "percent",
  signDisplay: "exceptZero",
  minimumFractionDigits: 1,
  useGrouping: false,
});
const formatGain = (gain) => (gain === null ? MISSING_VALUE : PERCENT.format(gain));
const formatScore = (score) => score?.toFixed(4) ?? MISSING_VALUE;
const formatPValue = (p) => (p === null ? MISSING_VALUE : p < 0.001 ? "<0.001" : p.toFixed(3));
const formatInterval = ({ low, high }) =>
  low === null ? "" : `[${formatGain(low)}, ${high === null ? "inf" : formatGain(high)}]`;

async function decodeDocument(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** Return the rows of `table`, which has `columns` and `data`, that match `keys`, as objects. */
function selectRecords({ columns, data }, keys) {
  const tests = Object.entries(keys).map(([name, value]) => [columns.indexOf(name), value]);
  return data
    .filter((row) => tests.every(([index, value]) => row[index] === value))
    .map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
}

/** Return a cell with the gain, its interval and a bar, on the scale of cells.py. */
function createGainCell(record, records) {
  const squash = (gain) => (gain === null ? 1 : gain / (2 + gain));
  const bounds = records.filter(({ low }) => low !== null).flatMap(({ low, high }) => [low, high]);
  const limit = Math.max(0.01, ...bounds.map((bound) => Math.abs(squash(bound))));
  const locate = (gain) => `${50 + (50 * squash(gain)) / limit}%`;
  const bar = createElement("i", { className: "bar" });
  const cell = createElement("td", { className: "gain" }, bar, formatGain(record.gain));
  if (record.low === null) return cell;
  const positions = { value: record.gain, low: record.low, high: record.high, reference: 0 };
  for (const [name, gain] of Object.entries(positions)) bar.style.setProperty(`--${name}`, locate(gain));
  cell.append(" ", createElement("small", {}, formatInterval(record)));
  return cell;
}

function formatCsv(records, { formula }) {
  const formatField = (value) =>
    typeof value === "string"
      ? `"${new RegExp(formula).test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`
      : (value ?? "");
  const rows = [Object.keys(records[0]), ...records.map(Object.values)];
  return rows.map((row) => `${row.map(formatField).join(",")}\n`).join("");
}

function formatLatex(table, caption, { latex }) {
  const escape = (text) => text.trim().replace(/\s+/g, " ").replace(/./g, (c) => latex[c] ?? c);
  const formatCell = ({ scope, textContent }) =>
    scope === "col" // a heading takes two lines, to keep its column narrow
      ? `\\shortstack[l]{${escape(textContent).replace(/^(.{5,}?) /, "$1\\\\")}}`
      : escape(textContent);
  const formatRow = (row) => `${[...row.cells].map(formatCell).join(" & ")} \\\\`;
  const [header, ...rows] = [...table.rows].map(formatRow);
  const count = table.rows[0].cells.length;
  const types = (table.querySelector("ol") ? `p{${(0.85 / count).toFixed(2)}\\textwidth}` : "l").repeat(count);
  return [
    ...["\\begin{table*}", "\\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}", `\\caption{${escape(caption)}}`],
    ...[`\\begin{tabular}{${types}}`, "\\hline", header, "\\hline", ...rows, "\\hline"],
    ...["\\end{tabular}", "\\end{table*}", ""],
  ].join("\n");
}

/** Return a table like those of blocks.html. `columns` maps each heading to a function of a record. */
function createTable(name, caption, records, columns, escapes) {
  const createRow = (record) => {
    const [first, ...others] = columns.map(([, getCell]) => getCell(record, records));
    const cells = others.map((cell) => (cell instanceof Node ? cell : createElement("td", {}, cell)));
    return createElement("tr", {}, createElement("th", { scope: "row" }, first), ...cells);
  };
  const headings = columns.map(([heading]) => createElement("th", { scope: "col" }, heading));
  const head = createElement("thead", {}, createElement("tr", {}, ...headings));
  const table = createElement("table", {}, head, createElement("tbody", {}, ...records.map(createRow)));
  const createLink = (label, download, text) => {
    const href = `data:application/octet-stream,${encodeURIComponent(text)}`;
    return createElement("a", { download, href, ariaLabel: `Download ${download}` }, label);
  };
  const links = [
    createLink("CSV", `${name}.csv`, formatCsv(records, escapes)),
    createLink("LaTeX", `${name}.tex`, formatLatex(table, caption, escapes)),
  ];
  return createElement(
    "figure",
    { className: `table ${name}` },
    createElement("figcaption", {}, caption),
    createElement("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: caption }, table),
    createElement("footer", {}, createElement("span", { className: "downloads" }, ...links)),
  );
}

/** Return a cell that lists the lines of `text`, and emphasises those that end in a tick. */
function createListCell(text) {
  const createItem = (line) => createElement("li", { className: line.endsWith("✓") ? "hit" : "" }, `${line} `);
  const list = createElement("ol", {}, ...(text?.split("\n").map(createItem) ?? []));
  return createElement("td", { className: "prose" }, text ? list : MISSING_VALUE);
}

/** Return a bar of the users for whom each model is better, with the counts as its legend. */
function createWinBar({ model, rival, wins, ties, losses }) {
  const parts = { wins: `${model} is better for`, ties: "equal for", losses: `${rival} is better for` };
  const counts = { wins, ties, losses };
  const segments = Object.keys(parts).map((name) =>
    createElement("i", { className: name, style: `flex-grow: ${counts[name]}` }),
  );
  const labels = Object.entries(parts).map(([name, text]) =>
    createElement("span", { className: name }, `${text} ${counts[name].toLocaleString("en")} `),
  );
  return createElement(
    "div",
    { className: "users" },
    createElement("div", {}, ...segments),
    createElement("p", {}, `Of ${(wins + ties + losses).toLocaleString("en")} users: `, ...labels),
  );
}

function describePair(record) {
  const { model, rival, metric, gain, low, outcome } = record;
  const interval = low === null ? "" : ` (95% interval ${formatInterval(record).slice(1, -1).replace(",", " to")})`;
  const difference = gain === null ? "" : `, a gain of ${formatGain(gain)}${interval}`;
  const scores = `${formatScore(record.value)} to ${rival}'s ${formatScore(record.rival_value)}`;
  return [createElement("b", {}, outcome), ` In ${metric}, ${model} scores ${scores}${difference}.`];
}

function showPair(explorer, data, model, rival) {
  const headline = explorer.querySelector(".headline");
  const showPart = (name, ...nodes) => {
    const part = explorer.querySelector(`[data-part="${name}"]`);
    part.replaceChildren(...nodes);
    (part.closest("details") ?? part).hidden = !nodes.length;
  };
  const records = selectRecords(data.pairs, { model, rival });
  if (!records.length) {
    headline.replaceChildren("Choose two different models.");
    return explorer.querySelectorAll("[data-part]").forEach((part) => showPart(part.dataset.part));
  }
  const escapes = JSON.parse(explorer.dataset.escapes);
  const { "": overall, ...slices } = Object.groupBy(records, (record) => record.slice);
  const scoreColumns = [
    [model, (record) => formatScore(record.value)],
    [rival, (record) => formatScore(record.rival_value)],
    ["Difference", ({ difference }) => (difference > 0 ? "+" : "") + formatScore(difference)],
    ["Gain", createGainCell],
    ["p", (record) => formatPValue(record.p)],
  ];
  const metricColumns = [
    ["Metric", (record) => record.metric],
    ...scoreColumns,
    ["Corrected p", (record) => formatPValue(record.p_holm)],
    ["p over users only", (record) => formatPValue(record.p_users)],
    ["Wins / ties / losses", ({ wins, ties, losses }) => `${wins} / ${ties} / ${losses}`],
  ];
  const sliceColumns = [["Slice", (record) => record.slice], ...scoreColumns];
  const examples = data.examples.map(({ query, truth, lists }) => ({
    query,
    truth,
    model_list: lists[model] ?? null,
    rival_list: lists[rival] ?? null,
  }));
  const exampleColumns = [
    ["Query", (record) => record.query],
    [model, (record) => createListCell(record.model_list)],
    [rival, (record) => createListCell(record.rival_list)],
    ["True answers", (record) => createListCell(record.truth)],
  ];
  const subject = `${model} against ${rival} on ${data.title}`;
  const tables = [
    ["pair-metrics", `${subject}, with 95% intervals.`, overall, metricColumns],
    ["pair-slices", `${subject}: ${data.slices_caption}`, Object.values(slices).flat(), sliceColumns],
    ["pair-examples", data.examples_caption, examples, exampleColumns],
  ];
  headline.replaceChildren(...describePair(overall[0]));
  for (const [name, caption, rows, columns] of tables) {
    const nodes = rows.length ? [createTable(name, caption, rows, columns, escapes)] : [];
    showPart(name, ...(rows === overall ? [createWinBar(overall[0])] : []), ...nodes);
  }
}

function startExplorer(explorer) {
  const [datasetMenu, ...modelMenus] = explorer.querySelectorAll("select");
  let data;
  const showSelection = () => showPair(explorer, data, ...modelMenus.map((menu) => menu.value));
  let chosen = []; // by the reader, and kept for another dataset that has both models
  const loadDataset = async () => {
    const option = datasetMenu.selectedOptions[0];
    const decoded = await decodeDocument(option.dataset.document);
    if (!option.selected) return;
    data = decoded;
    const isKept = chosen.length && chosen.every((name) => data.models.includes(name));
    modelMenus.forEach((menu, index) => {
      menu.replaceChildren(...data.models.map((name) => new Option(name, name)));
      menu.value = (isKept ? chosen : data.models)[index];
    });
    showSelection();
  };
  datasetMenu.addEventListener("change", loadDataset);
  for (const menu of modelMenus) {
    menu.addEventListener("change", () => {
      chosen = modelMenus.map(({ value }) => value);
      showSelection();
    });
  }
  explorer.hidden = false;
  loadDataset();
}

document.querySelectorAll(".explorer").forEach(startExplorer);
