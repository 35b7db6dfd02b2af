// Edits a live region to match a newer copy of it. Nodes that stay are never replaced, so focus, selection,
// ticks, drafts and open disclosures survive, and what is on the screen stays where it is.

const ROWS = "li[id], tr[id]";
const READERS_OWN = ["open", "tabindex"]; // attributes that an update leaves alone

export function update(region, fresh, acted) {
  const focused = document.activeElement;
  const rows = [...region.querySelectorAll(ROWS)];
  const wanted = [...drafts(region), ...(acted ? [] : pushedOff(rows, fresh))];
  const marks = rows.filter(isInSight).map((row) => [row, row.getBoundingClientRect().top]);
  const heirs = rows.slice(rows.findIndex((row) => row.contains(focused)) + 1 || rows.length);
  morph(region, fresh, wanted);

  const standing = marks.filter(([row]) => row.isConnected);
  const [mark, top] = standing.find(([row]) => row.contains(focused)) ?? standing[0] ?? [];
  if (mark) scrollBy(0, mark.getBoundingClientRect().top - top);
  if (document.activeElement === focused) return;
  // A row takes over from the one that went, and not its button, which a key that is held would press.
  const heir = [focused, document.getElementById(focused.id), ...heirs, region].find((each) => each?.isConnected);
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

function drafts(region) {
  return [...region.querySelectorAll("textarea")].filter((field) => field.value !== field.defaultValue);
}

// Rows that newer ones have pushed to the next page all stay, for as long as one of them is in use.
function pushedOff(rows, fresh) {
  const page = fresh.ownerDocument;
  const lists = Map.groupBy(rows, (row) => row.closest("section[id], [data-live]").id);
  return [...lists].flatMap(([id, own]) => {
    const list = page.getElementById(id);
    if (!list?.querySelector("[id$=older]")) return [];
    const last = own.findLastIndex((row) => page.getElementById(row.id));
    const tail = own.slice(last + 1);
    const deleted = last >= 0 && own[last].id !== [...list.querySelectorAll(ROWS)].at(-1).id; // older ones moved up
    return !deleted && tail.some(isInUse) ? tail : [];
  });
}

function isInUse(row) {
  return row.contains(document.activeElement) || row.querySelector(":checked") || isInSight(row);
}

// At the top of the page, the reader is there for the news.
function isInSight(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return scrollY > 0 && bottom > 0 && top < innerHeight;
}

function morph(shown, fresh, wanted) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
    return;
  }
  for (const { name } of [...shown.attributes]) {
    if (!fresh.hasAttribute(name) && !READERS_OWN.includes(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value && !READERS_OWN.includes(name)) shown.setAttribute(name, value);
  }
  const pairs = paired(shown, fresh);
  const taken = new Set(pairs.map(([kept]) => kept));
  for (const node of [...shown.childNodes].reverse()) {
    if (taken.has(node)) continue;
    if (wanted.some((each) => node.contains(each))) {
      const place = pairs.findIndex(([kept]) => kept && kept === node.nextElementSibling);
      pairs.splice(place < 0 ? pairs.length : place, 0, [node, null]);
    } else node.remove();
  }
  let next = shown.firstChild;
  for (const [kept, node] of pairs) {
    if (kept && node) morph(kept, node, wanted);
    if (kept && kept === next) next = next.nextSibling;
    else shown.insertBefore(kept ?? node, next);
  }
}

// Each fresh child with the one that it continues, if any: the one that holds the same rows, or else one like it.
function paired(shown, fresh) {
  const spare = new Set(shown.childNodes);
  const holders = [...fresh.childNodes].map((node) => {
    const known = [...(node.querySelectorAll?.(ROWS) ?? [])].map((row) => document.getElementById(row.id));
    const holds = (each) => each.nodeName === node.nodeName && known.some((row) => each.contains(row?.parentNode ?? null));
    const holder = node.matches?.(ROWS) ? undefined : [...spare].find(holds);
    spare.delete(holder);
    return [holder, node];
  });
  const alike = Map.groupBy(spare, identity);
  return holders.map(([holder, node]) => [holder ?? alike.get(identity(node))?.shift(), node]);
}

// A link or a form is never reused for another target, which could be swapped under the user's hand.
function identity(node) {
  return [node.nodeName, node.id, node.getAttribute?.("href"), node.getAttribute?.("action")].join(" ");
}
