// What was typed into any form outlasts Back, a reload, a change of language and a failed save. It stays in this tab.
//
// A form with `data-draft` is an edit: its draft goes by that name, and holds only what was changed, until it is saved.
// Any other form is a question. It belongs to its entry in the tab's history, so that a new visit starts blank.

const editable = (field) => field.name && field.matches("textarea, select, input:not([type=hidden], [type=password], [data-quiet])");
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
const kept = (form) => [...form.querySelectorAll("[data-keep]")]; // what the edit is based on

function nameOf(form) {
  if (form.dataset.draft) return `draft ${form.dataset.draft}`;
  if (!history.state?.entry) history.replaceState({ entry: `${Date.now()}-${Math.random()}` }, "");
  return `question ${history.state.entry} ${form.getAttribute("action")} ${form.getAttribute("id")}`;
}

// A browser may refuse storage, or have none left. The page then works as it would without this script.
function stored(form) {
  try {
    return JSON.parse(sessionStorage.getItem(nameOf(form)));
  } catch {
    return null;
  }
}

function store(form, draft) {
  try {
    if (draft) sessionStorage.setItem(nameOf(form), JSON.stringify(draft));
    else sessionStorage.removeItem(nameOf(form));
  } catch {}
}

function valuesOf(form, asServed) {
  const values = {};
  for (const field of [...form.elements].filter(editable)) {
    const list = (values[field.name] ??= []);
    if (field.options) {
      const chosen = [...field.options].filter((option) => (asServed ? option.defaultSelected : option.selected));
      list.push(...(chosen.length || field.multiple ? chosen : [...field.options].slice(0, 1)).map(({ value }) => value));
    } else if (!isTicked(field)) list.push(asServed ? field.defaultValue : field.value);
    else if (asServed ? field.defaultChecked : field.checked) list.push(field.value);
  }
  return values;
}

// `sent` is the question as it was asked, so that its answer can be fetched again.
export function keep(form, sent) {
  const served = form.dataset.draft ? valuesOf(form, true) : {};
  const values = Object.entries(valuesOf(form)).filter(([name, list]) => JSON.stringify(list) !== JSON.stringify(served[name]));
  const basis = Object.fromEntries(kept(form).map(({ name, value }) => [name, value]));
  store(form, values.length || (sent && !form.dataset.draft) ? { values: Object.fromEntries(values), basis, sent: form.dataset.draft ? undefined : sent } : null);
}

export const sent = (form) => stored(form)?.sent;

// An answer that is fetched again comes too late for the browser to find its place in it.
export function keepScroll(form, scroll) {
  const draft = stored(form);
  if (draft) store(form, { ...draft, scroll });
}

export const forget = (form) => store(form, null);

// Once its writer has been told that someone got there first, a draft stands on what they wrote.
export function rebase(form) {
  const draft = stored(form);
  if (draft) store(form, { ...draft, basis: {} });
}

export function restore(form) {
  const draft = stored(form);
  if (!draft) return null;
  const served = valuesOf(form, true);
  for (const field of [...form.elements].filter((one) => editable(one) && one.name in draft.values)) {
    const values = draft.values[field.name];
    if (isTicked(field)) field.checked = values.includes(field.value);
    else if (field.options) for (const option of field.options) option.selected = values.includes(option.value);
    else field.value = values[0] ?? "";
    if (`${values}` !== `${served[field.name]}`) field.closest("details")?.setAttribute("open", "");
  }
  for (const field of kept(form)) field.value = draft.basis[field.name] ?? field.value;
  return draft;
}
