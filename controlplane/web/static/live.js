// Keeps the page up to date, and says so when it cannot.

import { update } from "./morph.js";

const EVERY_MS = 2000;
const PAGE_EVERY_MS = 1000 * document.body.dataset.pollSeconds;
const PATIENCE_MS = 30000;
const toggle = document.getElementById("live");
const banner = document.getElementById("connection");
const regions = document.querySelectorAll("[data-live]");
const failed = document.querySelector("[data-retry]");
let paused = false;
let trouble = "";
let asked = 0; // counts requests for the page, so that a slow answer cannot undo a later one
let askedAt = Date.now();

// The page that answers, or else the problem in words.
export async function ask(address, options = {}) {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) return { page, url: response.url };
    return { problem: (page.getElementById("cause") ?? page.body).textContent.trim() || response.statusText };
  } catch (error) {
    if (error.name === "TimeoutError") return { problem: "The dashboard's answer is overdue." };
    const command = `controlplane web --port ${location.port}`; // another may have started since, on another port
    return { problem: `The dashboard's server is not running. Start it again with \`${command}\`.` };
  }
}

// `acted` is for after the reader's own action, which nothing holds back.
export async function refresh({ acted = false } = {}) {
  const mine = ++asked;
  askedAt = Date.now();
  const { page, problem } = await ask(location.href, { headers: { "X-Live": "1" } });
  if (!page || mine !== asked || (paused && !acted)) return problem;
  if (failed || page.body.dataset.project !== document.body.dataset.project) return void location.reload();
  for (const region of regions) {
    const fresh = page.getElementById(region.id);
    // Rows must not move under a button that is about to be clicked.
    if (fresh && (acted || !region.querySelector(".actions:hover"))) update(region, fresh, acted);
  }
}

// Commands are in backticks. The same words are not written twice, or a screen reader would repeat them.
export function say(place, text) {
  if (place.textContent === text.replaceAll("`", "")) return;
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  place.replaceChildren(...text.split("`").map((part, n) => (n % 2 ? code(part) : part)).filter(Boolean));
}

function report(problem) {
  trouble = problem;
  const known = failed?.querySelector("#cause").textContent.trim();
  const text = problem && problem !== known ? `Not up to date. ${problem}` : "";
  say(banner, text);
  toggle.textContent = paused ? "Paused" : problem ? "Offline" : "Live";
  toggle.className = paused ? "" : problem ? "warn" : "good";
}

// The pulse is asked on every page, since some have nothing to refresh and some work without Postgres.
async function keepAsking(pageProblem) {
  if (!document.hidden) {
    const { problem } = await ask("/pulse", { headers: { "X-Live": "1" } });
    if (problem) report(problem);
    // A review asks for the page itself, and a poll would overtake that.
    const due = !document.body.ariaBusy && (pageProblem || Date.now() - askedAt >= PAGE_EVERY_MS);
    if (paused) pageProblem = undefined;
    else if (due && (regions.length || failed)) pageProblem = await refresh();
    report(problem ?? pageProblem);
  }
  setTimeout(keepAsking, EVERY_MS, pageProblem);
}

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

toggle.hidden = !regions.length;
toggle.addEventListener("click", () => {
  paused = !paused;
  report(trouble);
});
report("");
keepAsking();
