/**
 * What runs in the browser. The App answers a moment after each act, so the page fetches itself every second and takes
 * over what differs. Forms are posted in the background, so that a refusal can stand beside its button. What is typed
 * stays in the tab's storage until the sandbox has taken it.
 */
export const SCRIPT = `
const main = document.querySelector("main");
const picker = document.querySelector("#as");
const parse = (text) => new DOMParser().parseFromString(text, "text/html");

const FIELDS = "main form :is(textarea, select, input:not([type=hidden]))";
const keyOf = (field) => field.form.getAttribute("action") + " " + field.name;
const fieldsOf = (form) => [...form.querySelectorAll(FIELDS)];

function restoreTyped() {
  for (const field of document.querySelectorAll(FIELDS)) {
    const typed = sessionStorage.getItem(keyOf(field));
    if (typed === null || typed === field.value) continue;
    field.value = typed;
    field.closest("details")?.setAttribute("open", "");
  }
}

addEventListener("input", ({ target }) => {
  if (target === picker) {
    sessionStorage.setItem("as", picker.value);
    const url = new URL(location);
    url.searchParams.delete("as");
    history.replaceState(null, "", url);
    dismiss();
  } else if (target.matches(FIELDS)) sessionStorage.setItem(keyOf(target), target.value);
});

addEventListener("reset", ({ target }) => {
  for (const field of fieldsOf(target)) sessionStorage.removeItem(keyOf(field));
  const fold = target.closest("details");
  fold?.removeAttribute("open");
  fold?.querySelector("summary").focus();
});

// A node that stays keeps its focus, selection and typed text, and an unfolded one stays unfolded.
function morph(old, next) {
  if (old.isEqualNode(next)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = next.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    if (name === "open" || name === "aria-busy" || old.getAttribute(name) === next.getAttribute(name)) continue;
    if (next.hasAttribute(name)) old.setAttribute(name, next.getAttribute(name));
    else old.removeAttribute(name);
  }
  const kindOf = (node) => node.nodeName + (node.id ?? "") + (node.getAttribute?.("action") ?? "");
  const before = [...old.childNodes].filter((node) => node !== answer?.notice);
  const spare = Map.groupBy(before.toReversed(), kindOf);
  const pairs = [...next.childNodes].map((node) => [spare.get(kindOf(node))?.pop(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let cursor = old.firstChild;
  for (const [kept, node] of pairs) {
    if (cursor && cursor === answer?.notice) cursor = cursor.nextSibling;
    if (kept) morph(kept, node);
    if (kept && kept === cursor) cursor = cursor.nextSibling;
    else old.insertBefore(kept ?? node, cursor);
  }
}

let shown = "";
function show(text) {
  if (text === shown) return;
  shown = text;
  const [next, focused] = [parse(text), document.activeElement];
  const section = focused.closest("section[id]");
  document.title = next.title;
  morph(main, next.querySelector("main"));
  restoreTyped();
  if (focused.isConnected || !section?.isConnected) return;
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
}

let answer;
function dismiss() {
  if (answer?.notice.contains(document.activeElement)) answer.button.focus();
  answer?.notice.remove();
  answer = undefined;
}

// Requests take turns, so that an old page never replaces a newer one.
let last = Promise.resolve();
function inTurn(request) {
  const offline = document.querySelector("#offline");
  last = last.then(request).then(() => (offline.hidden = true), () => (offline.hidden = false));
  return last;
}

async function post(form, button, body) {
  const response = await fetch(form.getAttribute("action"), { method: "POST", body });
  const text = await response.text();
  const origin = answer?.notice.contains(form) ? answer : { form, button };
  dismiss();
  if (!response.ok) {
    answer = { ...origin, notice: parse(text).querySelector("[role=alert]") };
    if (origin.form.isConnected) origin.form.after(answer.notice);
    else main.prepend(answer.notice);
    const back = answer.notice.querySelector(".back");
    if (back?.text === "Go back") back.text = "Dismiss";
    back?.focus({ preventScroll: true });
    return answer.notice.scrollIntoView({ block: "nearest" });
  }
  const typedSince = fieldsOf(form).some((field) => field.value !== body.get(field.name));
  if (!typedSince) form.reset();
  const url = new URL(response.url);
  url.searchParams.delete("as");
  if (url.pathname !== location.pathname) {
    // The form stays busy, so that a second press opens no second thread.
    location.assign(url);
    return new Promise((resolve) => addEventListener("pageshow", ({ persisted }) => persisted && resolve()));
  }
  history.replaceState(null, "", url);
  show(text);
}

addEventListener("submit", async (event) => {
  if (!picker) return;
  const { target: form, submitter } = event;
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new URLSearchParams(new FormData(form, submitter));
  body.set("as", picker.value);
  form.ariaBusy = "true";
  await inTurn(() => post(form, submitter, body));
  form.ariaBusy = null;
  refreshAfter(100);
});

addEventListener("click", (event) => {
  if (answer && event.target.matches(".back")) {
    event.preventDefault();
    dismiss();
  } else if (event.target.matches(".command button")) {
    const field = document.querySelector("#comment textarea");
    field.value = [field.value.trim(), event.target.previousElementSibling.textContent.trim()].join("\\n\\n").trim();
    field.dispatchEvent(new Event("input", { bubbles: true }));
    field.focus({ preventScroll: true });
    field.scrollIntoView({ block: "center" });
  }
});

addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Escape") dismiss();
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) {
    target.form.requestSubmit(target.form.querySelector("button"));
  }
});

let timer;
function refreshAfter(wait) {
  clearTimeout(timer);
  const refresh = async () => {
    const mine = timer;
    await inTurn(async () => {
      const response = await fetch(location.href);
      if (response.ok) show(await response.text());
    });
    if (timer === mine) refreshAfter(Math.min(wait * 2, document.hidden ? 5000 : 1000));
  };
  timer = setTimeout(refresh, wait);
}

if (picker) {
  if (!new URL(location).searchParams.has("as")) picker.value = sessionStorage.getItem("as") ?? picker.value;
  sessionStorage.setItem("as", picker.value);
  restoreTyped();
  refreshAfter(100);
  document.addEventListener("visibilitychange", () => refreshAfter(100));
}
`;
