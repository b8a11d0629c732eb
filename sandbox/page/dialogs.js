// Dialogs: their common frame, the question before a click, and the wallet on a phone.

import { el } from "./dom.js";
import { ownPath, person, state } from "./state.js";

export function openDialog(className, label, ...content) {
  const dialog = el(`dialog.${className}`, { "aria-label": label }, content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the person agreed. */
export function ask({ title, confirm, deny, style }, explanation) {
  const answer = (value) => ({ type: "button", onclick: () => dialog.close(value) });
  const dialog = openDialog(
    "modal.confirm",
    title.text,
    el("header", {}, el("h2", {}, title.text)),
    el("div.modal-body.text", {}, explanation),
    el(
      "footer",
      {},
      el("button.button", answer("no"), deny.text),
      el(`button.button.${style ?? "primary"}`, answer("yes"), confirm.text),
    ),
  );
  dialog.setAttribute("role", "alertdialog");
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}

export const isWallet = (url) => ownPath(url)?.startsWith("/link/pages/");

export function openWallet(url) {
  const address = new URL(ownPath(url), location.origin);
  address.searchParams.set("user", state.user);
  const dialog = openDialog(
    "phone",
    "Wallet",
    el(
      "header",
      {},
      el("span", {}, `${person(state.user).name}’s phone`),
      el("button", { onclick: () => dialog.close() }, "Done"),
    ),
    el("iframe", { src: address, title: "Wallet" }),
  );
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
}

export function follow(url) {
  if (isWallet(url)) openWallet(url);
  else if (/^https?:/i.test(url)) open(url, "_blank", "noopener,noreferrer");
}
