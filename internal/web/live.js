// @ts-check
// Keeps a page fresh. Only the parts that the server has changed are replaced,
// so a half-written answer, a selection and what is unfolded all stay.

/** @type {WeakMap<Element, string>} Each part as the server sent it. */
const sent = new WeakMap();

/** @type {Map<string, boolean>} What the reader has folded or unfolded, by ID. */
const unfolded = new Map();

/** @param {Document} page @returns {Element[]} */
const partsOf = (page) => [...page.querySelectorAll("#top, main > *")];

/** @param {Document} fresh */
function adopt(fresh) {
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const old = new Map(partsOf(document).map((part) => [sent.get(part), part]));
  const [top, ...parts] = partsOf(fresh).map((part) => {
    const html = part.outerHTML;
    const kept = old.get(html);
    if (kept) {
      old.delete(html);
      return kept;
    }
    sent.set(part, html);
    for (const details of [part, ...part.querySelectorAll("details")]) {
      if (details instanceof HTMLDetailsElement) details.open = unfolded.get(details.id) ?? details.open;
    }
    return part;
  });
  document.title = fresh.title;
  if (top.ownerDocument !== document) document.getElementById("top")?.replaceWith(top);
  for (const part of [...main.children]) if (!parts.includes(part)) part.remove();
  parts.forEach((part, i) => main.children[i] === part || main.insertBefore(part, main.children[i] ?? null));
}

/** @param {string} version The ETag of the page as it is shown. */
async function refresh(version) {
  try {
    const response = await fetch(location.href, { headers: { "If-None-Match": version } });
    if (response.status === 200) {
      adopt(new DOMParser().parseFromString(await response.text(), "text/html"));
      version = response.headers.get("ETag") ?? "";
    }
    document.body.classList.toggle("offline", response.status >= 400);
  } catch {
    document.body.classList.add("offline");
  }
  setTimeout(refresh, document.hidden ? 5000 : 700, version);
}

for (const part of partsOf(document)) sent.set(part, part.outerHTML);
document.addEventListener("click", ({ target }) => {
  const details = target instanceof Element && target.closest("summary")?.parentElement;
  if (details instanceof HTMLDetailsElement && details.id) unfolded.set(details.id, !details.open);
});
setTimeout(refresh, 700, "");
