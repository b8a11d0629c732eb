// The form that the app has opened for the current person.

import { currentValues, drawBlocks } from "./blocks.js";
import { openDialog } from "./dialogs.js";
import { cached, draw, el } from "./dom.js";
import { text } from "./mrkdwn.js";
import { post, state } from "./state.js";

const surfaces = new Map();
let dialog = null;

export function showForm() {
  const view = state.views[state.user]?.form;
  if (!view) {
    dialog?.close();
    dialog = null;
    return;
  }
  const opening = !dialog?.open;
  if (opening) {
    dialog = openDialog("modal", view.title.text);
    dialog.addEventListener("cancel", close);
  }
  const surface = cached(surfaces, view.id, () => ({ values: new Map(), errors: {} }));
  dialog.setAttribute("aria-label", view.title.text);
  draw(dialog, [view.hash, surface.errors], () => build(view, surface));
  if (opening) {
    const field = ":is(input:not([type=radio]), :checked, select, textarea)";
    (dialog.querySelector("[autofocus]") ?? dialog.querySelector(field))?.focus();
  }
}

function close(event) {
  event.preventDefault();
  post("close", { user: state.user });
}

function build(view, surface) {
  async function onsubmit(event) {
    event.preventDefault();
    if (!view.submit || surface.sending) return;
    surface.sending = true;
    const values = currentValues(view.blocks, surface.values);
    const answer = await post("submit", { user: state.user, values });
    surface.sending = false;
    surface.errors = answer?.errors ?? {};
    if (answer?.response_action !== "errors") return;
    showForm();
    dialog?.querySelector("[aria-invalid]")?.focus();
  }
  const closer = { type: "button", onclick: close };
  return el(
    "form",
    { onsubmit },
    el(
      "header",
      {},
      el("img", { src: "/page/mark.svg", alt: "", width: 30, height: 30 }),
      el("h2", {}, text(view.title)),
      el("button.quiet", { ...closer, "aria-label": "Dismiss" }, "✕"),
    ),
    el("div.modal-body", {}, drawBlocks(view.blocks, surface)),
    el(
      "footer",
      {},
      el("button.button", closer, view.close ? text(view.close) : "Close"),
      view.submit && el("button.button.primary", { "data-key": "submit" }, text(view.submit)),
    ),
  );
}
