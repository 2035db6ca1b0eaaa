// Every page is whole without this script. It fetches the same pages, and swaps in the parts that `data-swap` names.

import * as drafts from "./drafts.js";
import { catchUp } from "./keys.js";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const parse = (text) => new DOMParser().parseFromString(text, "text/html");
const isRemembered = (form) => "remember" in form.dataset && form.getAttribute("action") === location.pathname;
const reads = new Map(); // the request under way, by the part that it will replace
const resends = new Map(); // the timer, by its form
let writing = false;
let moved = false; // whether this document has shown another address
let touched = null; // the slider under a finger, and its value before

async function load(source, url, options = {}) {
  const ids = source.dataset.swap.split(" ");
  const whole = ids[0] === "main";
  const write = whole && options.method === "POST";
  if (writing) return;
  reads.get(ids[0])?.abort();
  const request = new AbortController();
  reads.set(ids[0], request);
  writing = write;
  const parts = ids.map(byId);
  for (const part of parts) part.ariaBusy = "true";
  try {
    const response = await fetch(url, { ...options, signal: request.signal });
    const page = parse(await response.text());
    if (!source.isConnected && !whole) return;
    if (!response.ok || !ids.every((id) => page.getElementById(id))) {
      const told = page.getElementById("problem") ?? page.querySelector("main") ?? page.body;
      return complain(source, whole ? [] : parts, told.textContent, all("[data-remedy]", page));
    }
    if (write) drafts.forget(source);
    swap(ids, page);
    if (whole) arrive(page, response.url);
    else if (parts[0].querySelector("[data-retry]")) resend(source, 1500);
  } catch (error) {
    if (error.name !== "AbortError") complain(source, whole ? [] : parts, document.body.dataset.offline);
  } finally {
    if (write) writing = false;
    if (reads.get(ids[0]) === request) {
      for (const part of parts) part.ariaBusy = null;
      catchUp();
    }
  }
}

function swap(ids, page) {
  for (const alert of all(".alert")) alert.remove();
  const focused = document.activeElement.id;
  for (const { id } of all("details[id][open]")) page.getElementById(id)?.setAttribute("open", "");
  for (const id of ids) byId(id).replaceChildren(...page.getElementById(id).childNodes);
  (byId(ids[0]).querySelector("[autofocus]") ?? byId(focused))?.focus();
}

function arrive(page, url) {
  history.pushState(null, "", url);
  moved = true;
  document.title = page.title;
  document.querySelector(".side").replaceWith(page.querySelector(".side"));
  scrollTo(0, 0);
  prepare();
}

// An earlier answer goes, so that it cannot pass for the answer to this question. So does the word of an earlier save.
function complain(source, stale, message, remedies = []) {
  for (const note of all(".alert, .receipt")) note.remove();
  const alert = Object.assign(document.createElement("div"), { className: "note bad alert row" });
  alert.append(Object.assign(document.createElement("p"), { role: "alert", textContent: message.trim() }));
  const parts = stale.filter((part) => !part.contains(source) && !part.hidden);
  for (const part of parts) part.replaceChildren();
  if (parts.length) parts[0].append(alert);
  else if (source.matches("form.stack")) source.append(alert);
  else if (source.closest("li")) source.closest("li").append(alert);
  else byId("main").prepend(alert);
  for (const remedy of remedies) {
    alert.append(remedy);
    remedy.addEventListener("click", (event) => {
      event.preventDefault();
      if (remedy.name) return void send(source, new URLSearchParams([...new FormData(source), [remedy.name, remedy.value]]));
      if (remedy.dataset.remedy === "rebase" && source.elements) drafts.rebase(source);
      location.reload();
    });
  }
  alert.scrollIntoView({ block: "nearest" });
}

async function send(form, fields) {
  const action = form.getAttribute("action");
  if (form.method !== "post") {
    drafts.forget(form);
    if (form.dataset.swap !== "main") showAddress(action, fields);
    return load(form, `${action}?${fields}`);
  }
  if (form.dataset.swap !== "main") drafts.keep(form, `${fields}`);
  if (isRemembered(form)) showAddress(action, publicPart(form, fields));
  return load(form, action, { method: "POST", body: fields });
}

// Only what a form lists as public goes into an address, which ends up in histories and proxies' logs.
function publicPart(form, fields) {
  if (!form.dataset.public) return [];
  const given = [...fields].filter(([, value]) => value.trim());
  const shown = given.filter(([name]) => form.dataset.public.split(" ").includes(name));
  return shown.length < given.length ? [...shown, ["partial", "1"]] : shown;
}

function showAddress(path, fields) {
  const query = `${new URLSearchParams([...fields].filter(([, value]) => value))}`;
  history.replaceState(history.state, "", query ? `${path}?${query}` : path);
}

function resend(form, delay) {
  clearTimeout(resends.get(form));
  resends.set(form, setTimeout(() => form.isConnected && form.requestSubmit(), delay));
}

// A language, a name or a token is a cookie. A reload, unlike a redirect, stays in this entry of the history.
async function setCookie(form, fields) {
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body: fields, redirect: "manual" });
    if (response.type === "opaqueredirect") return location.reload();
    complain(form, [], parse(await response.text()).querySelector("[role=alert], #problem").textContent);
  } catch {
    complain(form, [], document.body.dataset.offline);
  }
}

function showValues() {
  for (const slider of all("[data-levels] input")) {
    const words = slider.closest("[data-levels]").dataset.levels.split("|");
    slider.ariaValueText = words[Math.round(slider.value * (words.length - 1))];
    slider.style.setProperty("--value", slider.value);
    slider.parentElement.querySelector("i").textContent = slider.valueAsNumber ? slider.ariaValueText : "";
  }
  for (const form of all("[data-sum]")) {
    const sum = all("[type=number]", form).reduce((total, input) => total + (input.valueAsNumber || 0), 0);
    Object.assign(form.querySelector("output"), { value: +sum.toFixed(3), className: `tag ${Math.abs(sum - 1) < 0.005 ? "good" : "bad"}` });
  }
}

function prepare() {
  for (const form of all("main form:not(.preview)")) {
    const draft = drafts.restore(form);
    if (draft?.sent) send(form, new URLSearchParams(draft.sent)).then(() => draft.scroll && scrollTo(0, draft.scroll));
    else if (draft && form.dataset.live) resend(form, 0);
    else continue;
    byId("partial")?.remove(); // this tab has the rest of the question
  }
  showValues();
  const current = document.querySelector(".queue ol [aria-current]");
  const list = current?.closest("ol");
  if (list) list.scrollTop = current.offsetTop - list.offsetTop - list.clientHeight / 2;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const fields = new URLSearchParams(new FormData(form, submitter));
  if (form.getAttribute("action") === "/logout") sessionStorage.clear();
  if (submitter?.hasAttribute("formaction")) return; // it leads to another page
  if (!form.dataset.swap && !("cookie" in form.dataset)) return form.method === "get" && drafts.forget(form);
  event.preventDefault();
  clearTimeout(resends.get(form));
  // A quick second click cancels this request, so the correction goes with the next one too.
  if (submitter?.name === "change") byId("kept").append(Object.assign(document.createElement("input"), { type: "hidden", name: "change", value: submitter.value }));
  if ("cookie" in form.dataset) return setCookie(form, fields);
  const sent = send(form, fields);
  if (submitter?.name === "page") sent.then(() => scrollTo(0, 0));
});

function changed({ target, isComposing }) {
  const form = target.form;
  if (!form || "cookie" in form.dataset || touched?.slider === target || "quiet" in target.dataset) return;
  // A study stays on the page while its form is edited, and so it does after Back.
  drafts.keep(form, form.dataset.public && !form.dataset.live ? drafts.sent(form) : undefined);
  if (isComposing) return;
  showValues();
  for (const button of all("[data-print], [data-copy]")) button.disabled = true; // until the sheet has caught up
  for (const alert of all(".alert", form)) alert.remove(); // its question was about what the form held before
  if (form.dataset.clears && !byId(form.dataset.clears).querySelector(".empty")) dismiss(form.dataset.clears);
  if ("resend" in target.dataset && form.checkValidity()) form.requestSubmit();
  if (form.dataset.live) resend(form, form.dataset.live);
}
document.addEventListener("input", changed);

// A tick adds its word to a list in the form, or takes it out.
document.addEventListener("change", ({ target: box }) => {
  if (!box.dataset.lists) return;
  const list = box.form.querySelector(`[name="${box.dataset.lists}"]`);
  const same = [box.value, box.value.split("=").pop()]; // 失眠=不睡 may have been typed as 不睡
  const others = list.value.split(/[\s,，、;；。]+/).filter((word) => word && !same.includes(word));
  list.value = [...others, ...(box.checked ? [box.value] : [])].join(" ");
  box.removeAttribute("name");
  changed({ target: list });
  box.form.requestSubmit();
});
document.addEventListener("compositionstart", ({ target }) => clearTimeout(resends.get(target.form)));
document.addEventListener("compositionend", changed);
document.addEventListener("reset", ({ target }) => setTimeout(changed, 0, { target: target.elements[0] }));

// A finger that lands on a slider moves it at once. If the browser then takes the touch for a scroll, that is undone.
document.addEventListener("pointerdown", ({ target, pointerType }) => {
  touched = pointerType === "touch" && target.type === "range" ? { slider: target, value: target.value } : null;
});
document.addEventListener("pointercancel", () => touched && (touched.scrolled = true) && (touched.slider.value = touched.value));
for (const end of ["touchend", "touchcancel"]) {
  document.addEventListener(end, () => {
    if (!touched) return;
    const { slider, value, scrolled } = touched;
    touched = null;
    if (scrolled) slider.value = value;
    else changed({ target: slider });
  });
}

function dismiss(id) {
  reads.get(id)?.abort();
  byId(id).replaceChildren();
}

// A choice is written into the box, so that it stays while evidence or a note is added.
function fill(button) {
  const box = button.form.elements.herb;
  box.value = button.dataset.fill;
  changed({ target: box });
  if (button.type === "button") box.focus();
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("a[data-swap][href], a[href^='#'], [data-dismiss], [data-example], [data-fill], [data-print], [data-copy]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if ("fill" in control.dataset) return fill(control);
  event.preventDefault();
  if (control.dataset.swap) load(control, control.href);
  else if (control.hash) jumpTo((control.matches(".skip") && document.querySelector("[data-first]")) || byId(control.hash.slice(1)));
  else if ("print" in control.dataset) print();
  else if (control.dataset.copy) copy(control);
  else if (control.dataset.dismiss) dismiss(control.dataset.dismiss);
  else Object.assign(document.querySelector("textarea"), { value: control.textContent }).form.requestSubmit();
});

// The clipboard's own interface is missing on plain HTTP, as a clinic's network often has it.
function copy(button) {
  const write = (event) => {
    event.clipboardData.setData("text/plain", byId(button.dataset.copy).textContent);
    event.preventDefault();
    button.textContent = button.dataset.done;
  };
  document.addEventListener("copy", write, { once: true });
  document.execCommand("copy");
}

// With no new entry in the history, which would have no draft.
function jumpTo(part) {
  if (!part) return;
  if (part.tabIndex < 0) part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView({ block: part.form ? "center" : "start" });
}

// The list starts with one option: Chromium ends an input method's composition when an empty list fills.
document.addEventListener("focusin", async ({ target: { list } }) => {
  if (!list?.dataset.options || list.childElementCount > 1) return;
  const options = await fetch(list.dataset.options).then((response) => response.text(), () => "");
  list.replaceChildren(...all("option", parse(options)));
});

// A browser may take a link to this very address for a reload, and keep the last patient's text.
document.addEventListener("click", ({ target }) => {
  if (target.closest("nav a, [data-fresh]")?.href === location.href) history.replaceState(null, "");
});

addEventListener("popstate", () => moved && location.reload());
// A page that another page's form led to becomes, at once, one that Back can open again.
const posted = "posted" in document.body.dataset && all("form").find(isRemembered);
if (posted) {
  const fields = new URLSearchParams(new FormData(posted));
  showAddress(location.pathname, publicPart(posted, fields));
  drafts.keep(posted, `${fields}`);
}
addEventListener("pageshow", ({ persisted }) => persisted || posted || prepare());
addEventListener("pagehide", () => all("form[data-public]").forEach((form) => drafts.keepScroll(form, scrollY)));
