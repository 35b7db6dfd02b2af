// Asks for the page again, and edits its live regions to match. Nodes that stay are never replaced,
// so focus, selection and open disclosures survive.

const EVERY_MS = 1000 * document.body.dataset.pollSeconds;
const PATIENCE_MS = 30000;
const toggle = document.getElementById("live");
const connection = document.getElementById("connection");
const regions = document.querySelectorAll("[data-live]");
const retrying = document.querySelector("[data-retry]");
let paused = false;

function morph(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
    return;
  }
  for (const { name } of [...shown.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const spare = Map.groupBy(shown.childNodes, identity);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(identity(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = shown.firstChild;
  for (const [kept, node] of pairs) {
    if (kept) morph(kept, node);
    if (kept && kept === next) next = next.nextSibling;
    else shown.insertBefore(kept ?? node, next);
  }
}

// A link or a form is never reused for another target, which could be swapped under the user's hand.
function identity(node) {
  return [node.nodeName, node.id, node.getAttribute?.("href"), node.getAttribute?.("action")].join(" ");
}

// Rows must not move under a correction that is being typed, nor under a button about to be clicked.
function inUse(region) {
  const drafts = [...region.querySelectorAll("details[open] textarea")];
  return drafts.some((field) => field.value !== field.defaultValue) || region.querySelector(".actions:hover");
}

function update(page) {
  for (const region of regions) {
    const fresh = page.getElementById(region.id);
    if (!fresh || inUse(region)) continue;
    const focused = document.activeElement;
    morph(region, fresh);
    if (document.activeElement === focused) continue;
    if (!focused.isConnected) region.tabIndex = -1;
    (focused.isConnected ? focused : region).focus({ preventScroll: true });
  }
}

function report(problem) {
  const text = problem && `Not up to date. ${problem}`;
  if (!retrying && connection.textContent !== text) connection.textContent = text;
  toggle.textContent = paused ? "Paused" : problem ? "Offline" : "Live";
  toggle.className = paused ? "" : problem ? "warn" : "good";
}

async function poll() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(location.href, { headers: { "X-Live": "1" }, signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) return (page.getElementById("cause") ?? page.body).textContent;
  if (retrying) location.replace(location.pathname + location.search);
  else if (!paused) update(page);
  return "";
}

async function keepPolling() {
  if (!paused && !document.hidden) {
    report(await poll().catch(() => "The dashboard does not answer. Run controlplane web again."));
  }
  setTimeout(keepPolling, EVERY_MS);
}

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

if (regions.length || retrying) {
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    paused = !paused;
    report("");
  });
  report(retrying ? "down" : "");
  setTimeout(keepPolling, EVERY_MS);
}
