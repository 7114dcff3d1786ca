// Keeps a new member's pairing link in this tab until it is dismissed, since the server cannot show it again.

const KEY = "invitation";

/** Drops the link that this tab keeps. */
export function forgetInvitation() {
  sessionStorage.removeItem(KEY);
}

/** @param {HTMLTemplateElement} template of the banner, which the server draws only right after an invitation */
export function showInvitation(template) {
  const isNew = linkField() !== null;
  if (!isNew) template.after(template.content.cloneNode(true));
  const field = /** @type {HTMLInputElement} */ (linkField());
  const banner = /** @type {HTMLElement} */ (field.closest(".banner"));
  const invited = /** @type {HTMLElement} */ (banner.querySelector("bdi"));
  const dismiss = () => {
    forgetInvitation();
    banner.remove();
  };
  if (isNew) {
    sessionStorage.setItem(KEY, JSON.stringify({ name: invited.textContent, link: field.value }));
    history.replaceState(null, "", template.dataset.page); // A reload must not invite them again.
  }
  const { name = "", link = "" } = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  if (!document.querySelector(`[data-active-member="${CSS.escape(name)}"]`)) return dismiss();
  invited.textContent = name;
  field.value = link;
  banner.querySelector("button")?.addEventListener("click", dismiss);
}

function linkField() {
  return document.querySelector("#link");
}
