// Shortcuts. `data-key` names a control's key, and `data-scores` a form that digits fill in.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const moves = []; // j and k that were pressed while the page was on its way
let scored = false; // whether the last key gave a score
let mayBeTen = null; // the prescription that the last key gave a 1

const isLoading = () => document.getElementById("main").ariaBusy === "true";

function press(key) {
  const control = all("[data-key]").find((one) => one.dataset.key === key);
  if (!control) return false;
  const typed = control.matches("input, textarea");
  if (typed) control.closest("details")?.setAttribute("open", "");
  control.focus();
  if (!typed) control.click();
  return true;
}

export function catchUp() {
  while (moves.length && !isLoading()) press(moves.shift());
}

// A digit scores the prescription in focus, or else the first without a score, and moves on. A 0 right after a 1 is 10.
function score(form, key, afterOne) {
  if (afterOne && key === "0") return void afterOne.querySelector('[value="10"]').click();
  const outputs = all("fieldset", form);
  const output = document.activeElement.closest("fieldset") ?? outputs.find((one) => !one.querySelector(":checked"));
  if (!output) return;
  output.querySelector(`[value="${key === "t" ? 10 : key}"]`).click();
  if (key === "1") mayBeTen = output;
  const following = outputs[outputs.indexOf(output) + 1];
  (following?.querySelector(":checked") ?? following?.querySelector("input") ?? form.querySelector(".primary")).focus();
}

document.addEventListener("pointerdown", () => ([scored, mayBeTen] = [false, null]));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing && key === "Escape") return event.preventDefault(); // or a search box ends the composition
  // Safari ends an input method's composition before its Enter, and leaves only the code 229 to tell.
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey || key === "Shift") return;
  if (key === "Enter" && event.repeat) return event.preventDefault(); // a held key must not save an unread preview
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=range])")) {
    if (key === "Escape") {
      event.preventDefault(); // or a search box is emptied
      target.blur();
    }
    if (key === "Enter" && !event.shiftKey && target.matches("textarea:not([data-lines])")) {
      event.preventDefault();
      target.form.requestSubmit();
    }
    return;
  }
  const [scores, afterScore, afterOne] = [document.querySelector("[data-scores]"), scored, mayBeTen];
  [scored, mayBeTen] = [false, null];
  if (isLoading()) {
    if (/^[jk]$/.test(key) && !event.repeat) moves.push(key);
  } else if (scores && (/^[\dt]$/.test(key) || (afterScore && /^[ ,，]$/.test(key)))) {
    event.preventDefault();
    scored = true;
    if (/\w/.test(key)) score(scores, key, afterOne);
  } else if (press(key)) event.preventDefault();
});
