// What buttons and keys do. Not a module, since one runs only after the page is shown and would miss an early click.

const SETTLE_MS = 500; // after rows have moved, until a click counts again

document.addEventListener("click", async (event) => {
  const { target } = event;
  if (event.detail > 1 && target.matches(".actions button")) event.preventDefault();
  if (target.matches("[data-tick-all]")) {
    for (const box of document.querySelectorAll("input[form=batch]")) box.checked = target.checked;
  } else if (target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(target.previousElementSibling.textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  }
});

// A review is sent from here, so that the page stays: with its place and its drafts, whatever the answer is.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-review]")) return;
  event.preventDefault();
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  const body = new URLSearchParams(new FormData(form, submitter));
  const { ask, refresh, say } = await import("./live.js").catch(() => ({}));
  if (!ask) {
    form.removeAttribute("data-review"); // the browser sends it, as it does with no script
    return setTimeout(() => form.requestSubmit(submitter));
  }
  const { page, url, problem } = await ask(form.getAttribute("action"), { method: "POST", body });
  if (page && location.pathname !== "/memory") return location.assign(url);
  const outcome = document.getElementById("outcome");
  say(outcome, problem ? `Not done. ${problem}` : page.getElementById("outcome").textContent);
  outcome.className = problem ? "bad" : "good";
  if (page) {
    form.reset();
    const asking = submitter.closest("details");
    asking?.querySelector("summary").focus({ preventScroll: true });
    asking?.removeAttribute("open");
  }
  await refresh({ acted: true });
  setTimeout(() => (document.body.ariaBusy = null), SETTLE_MS);
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("textarea.command")) return;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});
