// @ts-check
"use strict";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const mostShown = 100;

/** Makes on-damage, on_damage and OnDamage the same. */
const fold = (/** @type {string | null | undefined} */ text) => (text ?? "").toLowerCase().replace(/[-_]/g, "");

const index = [...document.querySelectorAll("article")].map((article) => {
  const heading = article.closest("section")?.querySelector("h3");
  const where = heading && !article.contains(heading) ? [...heading.children].slice(1).map((part) => part.textContent).join(" ") : "";
  return {
    article,
    where,
    name: fold(article.querySelector("a")?.textContent),
    code: fold(where + " " + [...article.querySelectorAll("pre > code")].map((code) => code.textContent).join(" ")),
    text: fold(where + " " + article.textContent),
  };
});

/** Ranks a match in a name above one in code, and that above one in prose. It is 0 unless all the words match. */
function score(/** @type {typeof index[0]} */ entry, /** @type {string[]} */ words) {
  const { name, code, text, article } = entry;
  const points = words.map((word) =>
    name.split(".").pop() === word ? 16 : name.includes(word) ? 8 : code.includes(word) ? 2 : text.includes(word) ? 1 : 0);
  return points.includes(0) ? 0 : points.reduce((sum, n) => sum + n) / (article.className === "use" ? 16 : 1);
}

function show() {
  const words = fold(search.value).split(/[\s.:/()]+/).filter(Boolean);
  const found = words.length === 0 ? [] : index
    .map((entry) => ({ ...entry, score: score(entry, words) }))
    .filter((entry) => entry.score > 0)
    .sort((a, b) => b.score - a.score);
  byId("results").replaceChildren(...found.slice(0, mostShown).map(({ article, where }) => {
    const copy = /** @type {HTMLElement} */ (article.cloneNode(true));
    copy.removeAttribute("id");
    copy.firstElementChild?.append(Object.assign(document.createElement("small"), { className: "where", textContent: where && "in " + where }));
    return copy;
  }));
  const more = found.length > mostShown ? `, of which the first ${mostShown} are shown` : "";
  byId("status").textContent = words.length === 0 ? "" : `${found.length} ${found.length === 1 ? "result" : "results"}${more}`;
  byId("reference").hidden = words.length > 0;
}

function clear() {
  search.value = "";
  show();
}

search.hidden = false;
search.addEventListener("input", () => {
  show();
  scrollTo(0, 0);
});
addEventListener("hashchange", () => {
  clear();
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
});
addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("a") && !event.ctrlKey && !event.metaKey) clear();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && document.activeElement !== search) {
    event.preventDefault();
    search.select();
  } else if (event.key === "Enter" && document.activeElement === search) {
    byId("results").querySelector("a")?.click();
  }
});

// The reader's language is remembered, where the browser allows that.
const choices = /** @type {NodeListOf<HTMLInputElement>} */ (document.getElementsByName("language"));
try {
  for (const choice of choices) {
    choice.checked ||= localStorage.getItem("pfx-language") === choice.value;
    choice.addEventListener("change", () => localStorage.setItem("pfx-language", choice.value));
  }
} catch {}
