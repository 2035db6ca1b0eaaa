for (const browser of document.querySelectorAll(".browser")) {
  const filters = browser.querySelector(".filters");
  const [search, rows, order, count] = filters.children;
  const cases = [...browser.querySelectorAll(".case")];
  const [letters, aliases] = [browser.dataset.letters, browser.dataset.aliases].map((text) => new Map(Object.entries(JSON.parse(text))));
  const simplified = (word) => [...word].map((letter) => letters.get(letter) ?? letter).join("");
  const spellings = (word) => [word, simplified(word), aliases.get(simplified(word))].filter((one) => one !== undefined);
  const show = () => {
    const words = search.value.split(/[\s,，、]+/).map(spellings);
    const shown = cases
      .filter(({ dataset }) => !rows.value || dataset.tags.split(" ").includes(rows.value))
      .filter(({ dataset }) => words.every((word) => word.some((spelling) => dataset.words.includes(spelling))))
      .sort((a, b) => order.value * (a.dataset.f1 - b.dataset.f1));
    browser.querySelector(".cases").replaceChildren(...shown);
    count.value = `${shown.length} of ${cases.length}`;
  };
  filters.hidden = false;
  filters.addEventListener("input", show);
  show();
}
