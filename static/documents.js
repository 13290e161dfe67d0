// The drop zone: names the chosen files, and refuses what the server would before it is sent.

const input = document.querySelector(".drop-zone input");

function problemWith(files) {
  const types = input.accept.split(",");
  const { maxFiles, maxBytes } = input.dataset;
  const unknown = files.find((file) => !types.some((type) => file.name.toLowerCase().endsWith(type)));
  if (unknown) return `${unknown.name} is not of a type that can be read. Save it as one of the types listed.`;
  if (files.length > maxFiles) return `Choose up to ${maxFiles} files at a time.`;
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return bytes > maxBytes ? `Files may total ${maxBytes / 2 ** 20} MB at a time. Send them in smaller groups.` : "";
}

function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function showChoice() {
  const files = [...input.files];
  const problem = problemWith(files);
  input.setCustomValidity(problem);
  const shown = problem ? [element("p", "errorlist", problem)] : files.map(({ name }) => element("span", "badge accent", name));
  document.querySelector("#chosen").replaceChildren(...shown);
}

if (input) {
  input.addEventListener("change", showChoice);
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => input.parentElement.classList.toggle("over", type === "dragenter"));
  }
  showChoice(); // going Back restores the choice
}
