// Keeps the page live. The server renders every view; this fetches it again and swaps in the regions that changed.
"use strict";

const byId = (id) => document.getElementById(id);
const regions = [...document.querySelectorAll("[data-live]")];
// What the server last sent for each region. The page's own copy differs, by its open folds and relative times.
const sent = new Map(regions.map((region) => [region.id, region.innerHTML]));
let version = document.documentElement.dataset.version;
let loadedAt = Date.now();
let latestRequest = 0;

function showAges() {
  const units = [[86400, "d"], [3600, "h"], [60, "m"], [1, "s"]];
  for (const time of document.querySelectorAll("time")) {
    const seconds = Math.max(0, (Date.now() - Date.parse(time.dateTime)) / 1000);
    const [size, unit] = units.find(([size]) => seconds >= size) ?? units.at(-1);
    const text = `${Math.floor(seconds / size)}${unit} ago`;
    if (time.textContent !== text) time.textContent = text;
  }
}

// swap keeps what the reader has done: the open folds and the focus.
function swap(region, fresh) {
  if (sent.get(region.id) === fresh.innerHTML) return;
  sent.set(region.id, fresh.innerHTML);
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  const open = [...region.querySelectorAll("details[open]")].map((fold) => fold.id);
  region.replaceChildren(...fresh.childNodes);
  for (const id of open) byId(id)?.setAttribute("open", "");
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

async function fetchText(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

async function load() {
  const request = ++latestRequest;
  const page = new DOMParser().parseFromString(await fetchText(location.href), "text/html");
  if (request !== latestRequest) return;
  for (const region of regions) swap(region, page.getElementById(region.id));
  document.title = page.title;
  version = page.documentElement.dataset.version;
  loadedAt = Date.now();
  showAges();
}

async function online(work) {
  try {
    await work();
    byId("offline").hidden = true;
  } catch {
    byId("offline").hidden = false;
    version = "";
  }
}

async function poll() {
  // Time alone changes a view too: holds expire, and episodes leave the chosen period.
  await online(async () => {
    if ((await fetchText("/version")) !== version || Date.now() - loadedAt > 60000) await load();
  });
  showAges();
  setTimeout(poll, 1000);
}

function showFilters() {
  const query = new URLSearchParams(location.search);
  for (const name of ["q", "since"]) byId(name).value = query.get(name) ?? "";
}

async function follow(link, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link.href);
  showFilters();
  const opensEpisode = link.matches(".episode, .history a");
  await online(load);
  if (!opensEpisode) return;
  byId("detail").scrollTop = 0;
  if (!replace) byId("detail").scrollIntoView({ block: "nearest" });
}

function filter() {
  const url = new URL(location.href);
  for (const name of ["episode", "limit", "q", "since"]) url.searchParams.delete(name);
  for (const [name, value] of new FormData(byId("filters"))) if (value) url.searchParams.set(name, value);
  history.replaceState(null, "", url);
  online(load);
}

function move(by) {
  const rows = [...document.querySelectorAll(".episode")];
  const current = rows.includes(document.activeElement) ? document.activeElement : rows.find((row) => row.ariaCurrent);
  const next = rows[Math.max(0, rows.indexOf(current) + by)];
  if (!next) return byId("more")?.click();
  next.focus();
  follow(next, { replace: true });
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", (event) => {
  if (event.target.matches(".copy")) return copy(event.target);
  const link = event.target.closest('a[href^="/"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  follow(link);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const arrows = event.target.matches(".episode") ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const step = { j: 1, k: -1, ...arrows }[event.key];
  if (step) move(step);
  else if (event.key === "/") byId("q").focus();
  else return;
  event.preventDefault();
});

byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  document.querySelector(".episode")?.focus();
});
addEventListener("popstate", () => {
  showFilters();
  online(load);
});

showAges();
document.querySelector(".episode[aria-current]")?.scrollIntoView({ block: "nearest" });
setTimeout(poll, 1000);
