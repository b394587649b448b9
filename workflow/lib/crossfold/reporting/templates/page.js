// Adds menus, sorting, filtering and copying to a page that is complete without them.

/** Return a new element. A string among `children` becomes a text node, never markup. */
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Replace a list of collapsed panels with a menu that shows one of them. */
function addPanelMenu(selector) {
  const panels = [...selector.querySelectorAll(":scope > div > details")];
  const menu = createElement("select");
  for (const group of selector.children) {
    const label = group.dataset.group;
    const options = [...group.children].map((panel) => new Option(panel.firstElementChild.textContent));
    menu.append(...(label ? [createElement("optgroup", { label }, ...options)] : options));
  }
  const showPanel = (index) => {
    menu.selectedIndex = index;
    panels.forEach((panel, other) => (panel.open = other === index));
  };
  menu.addEventListener("change", () => showPanel(menu.selectedIndex));
  // The browser opens a panel itself when a link or a text search leads into it.
  panels.forEach((panel, index) => panel.addEventListener("toggle", () => panel.open && showPanel(index)));
  const label = createElement("label", {}, `${selector.dataset.label} `, menu);
  selector.prepend(createElement("div", { className: "controls" }, label));
  selector.classList.add("with-menu");
  if (selector.querySelector(".sortable")) addRowFilter(selector);
}

/** Show only the rows whose name contains one of the words that the reader types. */
function addRowFilter(selector) {
  const input = createElement("input", { type: "search", placeholder: "part of a name, or several" });
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().match(/[^\s,]+/g) ?? [""];
    for (const row of selector.querySelectorAll(".sortable tbody tr")) {
      row.hidden = !words.some((word) => row.cells[0].textContent.toLowerCase().includes(word));
    }
  });
  selector.querySelector(".controls").append(createElement("label", {}, "Filter models ", input));
}

function addSortButton(heading) {
  const button = createElement("button", { type: "button" }, ...heading.childNodes);
  button.addEventListener("click", () => sortRows(heading));
  heading.append(button);
}

/** Sort by the column of `heading`, or reverse its order. Rows with no value come last. */
function sortRows(heading) {
  const column = heading.cellIndex;
  const isAscending = heading.ariaSort ? heading.ariaSort === "descending" : column === 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = isAscending ? "ascending" : "descending";
  const sign = isAscending ? 1 : -1;
  const compareCells = (first, second) => {
    if (column === 0) return sign * first.textContent.localeCompare(second.textContent);
    const [a, b] = [first, second].map((cell) => Number(cell.dataset.value));
    return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column])));
}

function addCopyButton(figure) {
  const text = figure.querySelector("pre");
  const button = createElement("button", { type: "button", ariaLive: "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS, or embedded in another, has no clipboard.
      getSelection().selectAllChildren(text);
      button.textContent = "Selected: press Ctrl+C";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  figure.querySelector(".downloads").prepend(button);
}

/** Mark the link of the section that crosses the upper third of the window. */
function trackCurrentSection() {
  const markLink = ({ target, isIntersecting }) => {
    document.querySelector(`nav a[href="#${target.id}"]`).ariaCurrent = isIntersecting || null;
  };
  const observer = new IntersectionObserver((entries) => entries.forEach(markLink), {
    rootMargin: "-25% 0px -75%",
  });
  document.querySelectorAll("section").forEach((section) => observer.observe(section));
}

document.querySelectorAll(".selector").forEach(addPanelMenu);
document.querySelectorAll(".sortable thead th").forEach(addSortButton);
document.querySelectorAll(".copy").forEach(addCopyButton);
trackCurrentSection();
