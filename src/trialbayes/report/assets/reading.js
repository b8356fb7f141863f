"use strict";

// A link into the supplement opens the fold that hides its target.
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest("details");
  if (fold && !fold.open) {
    fold.open = true;
    target.scrollIntoView();
  }
}
addEventListener("hashchange", unfoldTarget);
unfoldTarget();

// On a phone each cell of a wide table stands beside the name of its column.
for (const box of document.querySelectorAll(".wide")) {
  const columns = box.querySelectorAll("thead th");
  for (const cell of box.querySelectorAll("td")) {
    cell.dataset.column = columns[cell.cellIndex].textContent;
    cell.classList.toggle("empty", ["", "–"].includes(cell.textContent));
  }
  box.classList.add("cards");
}
