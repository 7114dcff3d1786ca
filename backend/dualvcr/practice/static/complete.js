// Offers places as the user types. Like many real lists, it vanishes on mousedown, before any click.

const field = document.querySelector("#city");
const list = document.querySelector("[role=listbox]");

field.addEventListener("input", () => {
  const typed = field.value.trim().toLowerCase();
  const cities = field.dataset.cities.split(",").filter((city) => typed && city.toLowerCase().startsWith(typed));
  const places = cities.map((city) => `${city} airport`);
  list.replaceChildren(
    ...places.map((textContent) => Object.assign(document.createElement("li"), { textContent, role: "option" })),
  );
  list.hidden = !places.length;
});

list.addEventListener("mousedown", (event) => {
  if (event.target.role === "option") field.value = event.target.textContent;
});

for (const type of ["mousedown", "focusin"]) {
  document.addEventListener(type, (event) => {
    if (event.target !== field) list.hidden = true;
  });
}
