// "Saved" is true only until the next edit, and saving should not fold the advanced settings away.

document.addEventListener("input", ({ target }) => {
  const form = target.closest("#profile");
  form?.classList.add("edited");
  form?.querySelector(".saved")?.remove();
});

document.addEventListener("htmx:before:swap", ({ detail: { tasks } }) => {
  if (!document.querySelector("#advanced").open) return;
  for (const { fragment } of tasks) fragment.querySelector("#advanced")?.setAttribute("open", "");
});
