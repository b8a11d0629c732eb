// Files on messages: showing those that were shared, and attaching one.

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
    const [file] = picker.files;
    picker.value = "";
    if (file.size > LIMIT_BYTES) return toast(`The demo takes files up to ${LIMIT_BYTES / 1000} kB.`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    send({ name: file.name, content_base64: content });
  });
  const onclick = () => picker.click();
  return el("button.attach", { type: "button", "aria-label": "Attach a file", onclick }, "📎");
}
