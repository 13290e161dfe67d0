// Selecting rows, and moving between them with the arrow keys.

const STOPS = "#search, #results .row-link";
const boxes = () => [...document.querySelectorAll('[form="bulk"]')];

function countSelected() {
  const all = document.getElementById("select-all");
  if (!all) return;
  const selected = boxes().filter((box) => box.checked).length;
  document.getElementById("selected").value = selected;
  all.disabled = boxes().length === 0; // observations cannot be selected
  all.checked = selected > 0 && selected === boxes().length;
  all.indeterminate = selected > 0 && !all.checked;
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "select-all") for (const box of boxes()) box.checked = target.checked;
  countSelected();
});
document.addEventListener("reset", () => setTimeout(countSelected));
addEventListener("pageshow", countSelected);

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches(STOPS)) return;
  const stops = [...document.querySelectorAll(STOPS)].filter((stop) => stop.checkVisibility());
  stops[stops.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});
