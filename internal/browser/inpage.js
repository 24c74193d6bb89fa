// @ts-check
// The part of each step that runs in the page. A step is tried again for as long
// as its answer has a why.

/** @typedef {{why?: string, x?: number, y?: number, done?: boolean}} Answer */

/** @type {(text: string | null | undefined) => string} */
const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/** @type {(root: Document | ShadowRoot) => (Document | ShadowRoot)[]} */
const roots = (root) => [root, ...[...root.querySelectorAll("*")].flatMap((e) => (e.shadowRoot ? roots(e.shadowRoot) : []))];

/** @type {(selector: string) => HTMLElement[]} */
const select = (selector) => roots(document).flatMap((root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]));

/** @type {(e: Element) => boolean} It takes room, though it may be transparent, as a styled checkbox is. */
function present(e) {
  if (getComputedStyle(e).display === "contents") return e.parentElement !== null && present(e.parentElement);
  const box = e.getBoundingClientRect();
  return e.checkVisibility({ visibilityProperty: true }) && (box.width * box.height > 0 || [...e.children].some(present));
}

/** @type {(e: Element) => boolean} */
const visible = (e) => present(e) && (getComputedStyle(e).display === "contents" || e.checkVisibility({ opacityProperty: true }));

/** @type {(e: Element) => string} */
function words(e) {
  if (e instanceof HTMLSelectElement) return squeeze([...e.selectedOptions].map((option) => option.label).join(" "));
  if (e instanceof HTMLInputElement || e instanceof HTMLTextAreaElement) return squeeze(e.value);
  return squeeze(e instanceof HTMLElement ? e.innerText : e.textContent);
}

/** @type {(e: Element, text: string) => boolean} A style may have changed the case. */
function says(e, text) {
  const shown = words(e);
  return shown.includes(text) || (shown.toLowerCase().includes(text.toLowerCase()) && squeeze(e.textContent).includes(text));
}

/** @type {(e: Element, text: string) => Element[]} The innermost elements that hold text. */
function holders(e, text) {
  if (!says(e, text) || getComputedStyle(e).display === "none") return [];
  const inner = e instanceof HTMLSelectElement ? [] : [...e.children].flatMap((child) => holders(child, text));
  return inner.length > 0 ? inner : [e];
}

/** @type {(text: string) => Element[]} */
const showing = (text) => roots(document).flatMap((root) => [...root.children]).flatMap((e) => holders(e, text));

/** @type {(target: string) => Element[]} Controls of that very name come first. */
function find(target) {
  if (!target.startsWith("text=")) return select(target);
  const text = squeeze(target.slice("text=".length));
  const named = select("a, button, input, select, textarea, label, summary, [role], [aria-label]").filter((e) =>
    [words(e), e.textContent, e.getAttribute("aria-label"), e.getAttribute("placeholder")].map(squeeze).includes(text),
  );
  const partly = showing(text);
  return [...named, ...partly.filter((e) => words(e) === text), ...partly];
}

/** @type {(target: string, text: string) => Element[]} */
const sighted = (target, text) => (target ? find(target).flatMap((e) => (text ? holders(e, text) : [e])) : showing(text)).filter(visible);

/** @type {(target: string, value: string) => Answer} */
function see(target, value) {
  if (sighted(target, squeeze(value)).length > 0) return {};
  const found = target ? find(target) : [document.documentElement];
  const shown = found.find(visible);
  if (!shown) return { why: found.length > 0 ? "it is there, but not visible" : "nothing matches" };
  return { why: `${target ? "it" : "the page"} shows ${JSON.stringify(words(shown).slice(0, 10000))}` };
}

/** @type {(target: string, value: string) => Answer} */
const absent = (target, value) => (sighted(target, squeeze(value)).length > 0 ? { why: "it is visible" } : parsed());

/** @type {() => Answer} */
const parsed = () => (document.readyState === "loading" ? { why: "the page is still loading" } : {});

/** @type {() => (value: unknown) => Promise<Answer>} A function would always be truthy, so it is called. */
const judge = () => async (given) => {
  const value = typeof given === "function" ? await given() : given;
  return value ? {} : { why: `it is ${value === "" ? "empty" : String(value)}` };
};

/** @type {(target: string, use: (e: HTMLElement) => Answer) => Answer} */
function usable(target, use) {
  const found = find(target);
  const e = /** @type {HTMLElement | undefined} */ (found.find(present));
  if (!e) return { why: found.length > 0 ? "it is there, but not visible" : "nothing matches" };
  if (e.closest(":disabled:not(fieldset), [aria-disabled=true]") || field(e).matches(":disabled")) return { why: "it is disabled" };
  e.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return use(e);
}

/** @type {(e: HTMLElement) => HTMLElement} A label stands for its control. */
const field = (e) => (e.matches("input, select, textarea") ? e : (e.closest("label")?.control ?? e));

/** @type {(target: string) => Answer} */
const click = (target) =>
  usable(target, (e) => {
    const box = [...e.getClientRects()].find((r) => r.width * r.height > 0) ?? e.getBoundingClientRect();
    const x = box.left + box.width / 2;
    const y = box.top + box.height / 2;
    const top = /** @type {Document | ShadowRoot} */ (e.getRootNode()).elementFromPoint(x, y);
    if (!top) return { why: "it is outside the window" };
    const control = e.closest("a, button, label") ?? e;
    if (!control.contains(top) && top.closest("label")?.control !== e) return { why: `it is covered by <${top.localName}${top.id ? "#" + top.id : ""}>` };
    return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
  });

/** @type {(e: HTMLElement) => Answer} */
function focus(e) {
  e.focus();
  return e.matches(":focus") ? {} : { why: "it does not take the focus" };
}

/** @type {(target: string) => Answer} */
const press = (target) => (target ? usable(target, (e) => focus(field(e))) : {});

/** @type {(e: HTMLInputElement | HTMLSelectElement, value: string) => Answer} */
function choose(e, value) {
  Reflect.set(Object.getPrototypeOf(e), "value", value, e); // past a framework's own setter, which would hide the change
  if (e.value !== value) return { why: "it does not take that value" };
  for (const kind of ["input", "change"]) e.dispatchEvent(new Event(kind, { bubbles: true, composed: true }));
  return { done: true };
}

/** @type {(target: string, value: string) => Answer} */
const fill = (target, value) =>
  usable(target, (found) => {
    const e = field(found);
    if (e instanceof HTMLSelectElement) {
      const option = [...e.options].find((o) => !o.disabled && (o.label === value || o.value === value));
      return option ? choose(e, option.value) : { why: "it has no such option" };
    }
    if (e instanceof HTMLInputElement && !e.readOnly && /^(date|time|month|week|color|range)/.test(e.type)) return choose(e, value);
    if (!e.matches(":read-write")) return { why: "it cannot be typed in" };
    const answer = focus(e);
    if (e instanceof HTMLInputElement || e instanceof HTMLTextAreaElement) e.select();
    else getSelection()?.selectAllChildren(e);
    return answer;
  });

/** @type {() => {url: string, title: string, text: string, width: number, height: number}} */
function survey() {
  scrollTo({ left: 0, top: 0, behavior: "instant" });
  const { scrollWidth: width, scrollHeight: height } = document.documentElement;
  return { url: location.href, title: document.title, text: (document.body?.innerText ?? "").slice(0, 100000), width, height };
}
