// Every page is whole without this script. It fetches the same pages, and swaps in the parts that `data-swap` names.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const reads = new Map(); // the request under way, by the part that it will replace
let writing = false;
let moved = false; // whether this document has shown another address

async function load(source, url, options = {}) {
  const ids = source.dataset.swap.split(" ");
  const whole = ids[0] === "main";
  if (writing) return;
  reads.get(ids[0])?.abort();
  const request = new AbortController();
  reads.set(ids[0], request);
  writing = whole && options.method === "POST";
  const parts = ids.map(byId);
  for (const part of parts) part.ariaBusy = "true";
  try {
    const response = await fetch(url, { ...options, signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!source.isConnected && !whole) return;
    if (!response.ok || !ids.every((id) => page.getElementById(id))) {
      complain(source, whole ? [] : parts, (page.getElementById("problem") ?? page.querySelector("main") ?? page.body).textContent);
      return;
    }
    for (const alert of all(".alert")) alert.remove();
    const focused = document.activeElement.id;
    for (const id of ids) byId(id).replaceChildren(...page.getElementById(id).childNodes);
    if (whole) {
      history.pushState(null, "", response.url);
      moved = true;
      byId("language").replaceWith(page.getElementById("language"));
      scrollTo(0, 0);
    }
    (byId(ids[0]).querySelector("[autofocus]") ?? byId(focused))?.focus();
    if (whole) prepare();
  } catch (error) {
    if (error.name !== "AbortError") complain(source, whole ? [] : parts, document.body.dataset.offline);
  } finally {
    if (reads.get(ids[0]) === request) for (const part of parts) part.ariaBusy = null;
    if (whole && options.method === "POST") writing = false;
  }
}

// An earlier answer goes, so that it cannot pass for the answer to this question.
function complain(source, stale, message) {
  for (const alert of all(".alert")) alert.remove();
  const alert = Object.assign(document.createElement("p"), { className: "note bad alert", role: "alert" });
  alert.textContent = message;
  const parts = stale.filter((part) => !part.contains(source));
  for (const part of parts) part.replaceChildren();
  if (parts.length) parts[0].append(alert);
  else if (source.matches("form.stack")) source.append(alert);
  else byId("main").prepend(alert);
  alert.scrollIntoView({ block: "nearest" });
}

function send(form, fields) {
  // The history entry keeps what was typed, so that Back works without symptoms in the address.
  if ("remember" in form.dataset) history.replaceState({ fields: `${fields}` }, "");
  const action = form.getAttribute("action");
  return form.method === "post" ? load(form, action, { method: "POST", body: fields }) : load(form, `${action}?${fields}`);
}

function restore() {
  const form = document.querySelector("form[data-remember]");
  if (!form || !history.state?.fields) return;
  const fields = new URLSearchParams(history.state.fields);
  for (const input of all("[name]", form)) {
    if (input.type === "checkbox") input.checked = fields.getAll(input.name).includes(input.value);
    else input.value = fields.get(input.name) ?? "";
  }
  send(form, fields);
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
  showValues();
  const current = document.querySelector(".queue ol [aria-current]");
  const list = current?.closest("ol");
  if (list) list.scrollTop = current.offsetTop - list.offsetTop - list.clientHeight / 2;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.swap) return;
  event.preventDefault();
  const sent = send(form, new URLSearchParams(new FormData(form, submitter)));
  if (submitter?.name === "page") sent.then(() => scrollTo(0, 0));
});

let pause;
function changed({ target, isComposing }) {
  const form = target.form;
  if (!form || isComposing) return;
  showValues();
  if (form.dataset.clears) dismiss(form.dataset.clears);
  if ("resend" in target.dataset && form.checkValidity()) form.requestSubmit();
  if (!form.dataset.live) return;
  clearTimeout(pause);
  pause = setTimeout(() => form.requestSubmit(), form.dataset.live);
}
document.addEventListener("input", changed);
document.addEventListener("compositionend", changed);
document.addEventListener("reset", ({ target }) => setTimeout(changed, 0, { target: target.elements[0] }));

function dismiss(id) {
  reads.get(id)?.abort();
  byId(id).replaceChildren();
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("a[data-swap][href], [data-dismiss], [data-example]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (control.href) load(control, control.href);
  else if (control.dataset.dismiss) dismiss(control.dataset.dismiss);
  else Object.assign(document.querySelector("textarea"), { value: control.textContent }).form.requestSubmit();
});

document.addEventListener("focusin", async ({ target: { list } }) => {
  if (!list?.dataset.options || list.childElementCount) return;
  const options = await (await fetch(list.dataset.options)).text();
  list.replaceChildren(...all("option", new DOMParser().parseFromString(options, "text/html")));
});

// A digit scores the prescription in focus, or else the first without a score, and moves on.
function score(form, value) {
  const outputs = all("fieldset", form);
  const output = document.activeElement.closest("fieldset") ?? outputs.find((one) => !one.querySelector(":checked"));
  if (!output) return;
  output.querySelector(`[value="${value}"]`).checked = true;
  const following = outputs[outputs.indexOf(output) + 1];
  (following?.querySelector(":checked") ?? following?.querySelector("input") ?? form.querySelector(".primary")).focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Safari ends an input method's composition before its Enter, and leaves only the code 229 to tell.
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Enter" && event.repeat) return event.preventDefault(); // a held key must not save an unread preview
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=range])")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && !event.shiftKey && target.matches("textarea")) {
      event.preventDefault();
      target.form.requestSubmit();
    }
    return;
  }
  const scores = document.querySelector("[data-scores]");
  if (scores && /^[\dt]$/.test(key)) return score(scores, key === "t" ? 10 : key);
  const control = all("[data-key]").find((one) => one.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  control.focus();
  if (!control.matches("input")) control.click();
});

addEventListener("popstate", () => moved && location.reload());
addEventListener("pageshow", ({ persisted }) => persisted || restore());
prepare();
