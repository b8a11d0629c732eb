// Files: showing those that were shared, and picking some for a message or a form.

import { el, toast } from "./dom.js";

// In base64 this still fits the control API's limit on a body.
const LIMIT_BYTES = 700_000;
const PICTURE = /^image\/(png|jpeg|gif)$/;

export function drawFile({ name, title, mimetype, size, url }) {
  return el(
    "div.file",
    {},
    PICTURE.test(mimetype) && el("img.picture", { src: url, alt: title || name }),
    el("a", { href: url, download: name }, name),
    el("small", {}, `${Math.ceil(size / 1000)} kB`),
  );
}

/** The file is sent as soon as it is picked, with whatever has been typed. */
export function attachButton(send) {
  const picker = el("input", { type: "file" });
  picker.addEventListener("change", async () => {
    const [file] = await readPicked(picker);
    if (file) send(file);
  });
  const onclick = () => picker.click();
  return el("button.attach", { type: "button", "aria-label": "Attach a file", onclick }, "📎");
}

/** Empties the picker, and gives its files as the control API takes them. */
export async function readPicked(picker) {
  const files = [...picker.files];
  picker.value = "";
  if (files.reduce((sum, file) => sum + file.size, 0) > LIMIT_BYTES) {
    toast(`The demo takes files up to ${LIMIT_BYTES / 1000} kB.`);
    return [];
  }
  return Promise.all(files.map(encode));
}

async function encode(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return { name: file.name, content_base64: content };
}
