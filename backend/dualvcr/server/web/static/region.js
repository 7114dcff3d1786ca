// Masking a region: before the button works, the server says what the mask would hide.

const MOST_TEXTS = 12;

const form = /** @type {HTMLFormElement} */ (document.querySelector("#masking"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
const preview = /** @type {HTMLElement} */ (document.querySelector("#region-preview"));

let latestRequest = 0;

/** @param {number[] | null} region null if it was dropped */
export function chooseRegion(region) {
  form.region.value = region?.join() ?? "";
  form.hidden = !region;
  if (region) showPreview();
}

async function showPreview() {
  const request = ++latestRequest;
  const body = new FormData(form, button);
  body.set(button.name, button.value); // A disabled button is left out.
  button.disabled = true;
  preview.textContent = "Finding what it would hide…";
  /** @type {{ texts?: string[], steps?: number, deletes_archive?: boolean, message?: string }} */
  const answer = await fetch(form.dataset.preview ?? "", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ message: "The server gave no preview. Reload the page, and drag again." }));
  if (request !== latestRequest) return;
  const { texts, steps, message } = answer;
  if (!texts) return preview.replaceChildren(message ?? "");
  const shown = texts.slice(0, MOST_TEXTS).map((text) => `“${text.length > 80 ? `${text.slice(0, 80)}…` : text}”`);
  if (texts.length > MOST_TEXTS) shown.push(`${texts.length - MOST_TEXTS} more`);
  const words = shown.length ? `masks ${shown.join(", ")}` : "finds no text in it";
  preview.textContent = `This blacks out the region and ${words}. It changes ${steps} step${steps === 1 ? "" : "s"}.`;
  if (answer.deletes_archive) preview.append(" It also deletes the site's archive, which only a masked text spares.");
  form.dataset.confirm = `${preview.textContent} That cannot be undone. Go on?`;
  button.disabled = false;
  button.focus();
}

form.addEventListener("change", showPreview);
