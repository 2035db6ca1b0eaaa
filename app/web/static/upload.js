// The pages of one's own table. Without this script a file is still sent, but with no progress and no early refusal.

const form = document.getElementById("upload");

function refuse(message) {
  Object.assign(document.getElementById("refused"), { textContent: message.trim(), hidden: false });
  form.querySelector("progress").hidden = true;
  form.querySelector("button").disabled = false;
}

// Unlike fetch, XMLHttpRequest tells how much has been sent.
function send(event) {
  event.preventDefault();
  if (form.elements.file.files[0].size > form.dataset.limit) return refuse(form.dataset.tooLarge);
  const bar = Object.assign(form.querySelector("progress"), { hidden: false, value: 0 });
  const request = new XMLHttpRequest();
  document.getElementById("refused").hidden = true;
  form.querySelector("button").disabled = true;
  request.upload.onprogress = ({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value"));
  request.onerror = () => refuse(document.body.dataset.offline);
  request.onload = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    const page = new DOMParser().parseFromString(request.responseText, "text/html");
    refuse((page.getElementById("problem") ?? page.querySelector("main") ?? page.body).textContent);
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
}
form?.addEventListener("submit", send);

// Back may show this page as it was left, in the middle of sending.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.addEventListener("click", ({ target }) => {
  const choices = target.closest("button")?.closest("[data-for]");
  if (!choices) return;
  document.getElementById(choices.dataset.for).value = target.value;
  edited();
});

// The clean table is that of the last reading, so it waits for the next.
function edited() {
  for (const button of document.querySelectorAll("#choices [formaction]")) button.disabled = true;
}
document.getElementById("choices")?.addEventListener("input", edited);

// Another sheet or encoding has other columns, so they are shown before their roles can be chosen.
document.addEventListener("change", ({ target }) => "reread" in target.dataset && target.form.requestSubmit());
