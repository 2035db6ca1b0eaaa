for (const browser of document.querySelectorAll(".browser")) {
  const filters = browser.querySelector(".filters");
  const [search, rows, order, count] = filters.children;
  const cases = [...browser.querySelectorAll(".case")];
  const show = () => {
    const words = search.value.split(/[\s,，、]+/);
    const shown = cases
      .filter(({ dataset }) => !rows.value || dataset.tags.split(" ").includes(rows.value))
      .filter(({ dataset }) => words.every((word) => dataset.words.includes(word)))
      .sort((a, b) => order.value * (a.dataset.f1 - b.dataset.f1));
    browser.querySelector(".cases").replaceChildren(...shown);
    count.value = `${shown.length} of ${cases.length}`;
  };
  filters.hidden = false;
  filters.addEventListener("input", show);
  show();
}
