// Where people type: the box under a conversation, and the one under each thread.

import { byId, el, toast } from "./dom.js";
import { attachButton } from "./files.js";
import { direct, post, state } from "./state.js";

const SUGGESTIONS = [
  "office supplies budget is $25 max, get me a box of blue ballpoint pens",
  "an office chair from the company budget, up to $250",
  "帮我订一份附近评分最高的川菜馆的毛血旺，不要太辣，预算 40 以内",
  "approve $850 to Bright Electric for rewiring",
  "a Figma seat, $15 a month",
  "I paid $46.20 for a taxi yesterday",
  "where is my package?",
  "/earmark subscriptions",
  "/earmark wallet",
  "/earmark help",
];
const COMMAND = /^\/earmark(?:\s+|$)/;

export function setUpComposer() {
  const prefix = el("span.mention", { id: "prefix" }, `@${state.bot.name}`);
  const form = composer("Message", "Send", undefined, prefix);
  const box = form.querySelector("textarea");
  const onclick = (event) => {
    box.value = event.target.textContent;
    box.dispatchEvent(new Event("input"));
    box.focus();
  };
  box.placeholder = "What does the team need?";
  box.addEventListener("input", () => form.classList.toggle("command", box.value.startsWith("/")));
  const shortcuts = Object.entries(state.shortcuts).map(([id, name]) => {
    const run = () => post("shortcut", { user: state.user, callback_id: id });
    return el("button.chip", { onclick: run }, `⚡ ${name}`);
  });
  byId("suggestions").append(...shortcuts);
  byId("suggestions").append(...SUGGESTIONS.map((each) => el("button.chip", { onclick }, each)));
  byId("compose").append(form);
}

export const replyBox = (threadTs) => composer("Reply in thread", "Send reply", threadTs);

function composer(label, sendLabel, threadTs, prefix) {
  const box = el("textarea", { rows: 1, "aria-label": label, placeholder: `${label}…` });
  const button = el("button.send", { "aria-label": sendLabel }, "↑");
  const attach = attachButton(async (file) => {
    if (await send(box.value.trim(), threadTs, [file])) write("");
  });
  const form = el("form.composer", {}, prefix, attach, box, button);
  const write = (text) => {
    box.value = text;
    box.dispatchEvent(new Event("input"));
  };
  box.addEventListener("keydown", (event) => {
    // Enter also picks a word in a Chinese input method.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = box.value.trim();
    if (!text) return;
    write("");
    dispatchEvent(new CustomEvent("sending", { detail: { threadTs } }));
    if (!(await send(text, threadTs)) && !box.value) write(text);
  });
  return form;
}

async function send(text, threadTs, files) {
  const where = { user: state.user, channel: state.place };
  if (files || !text.startsWith("/")) {
    const mention = !threadTs && state.place !== direct();
    return post("say", { ...where, text, mention, thread_ts: threadTs, files });
  }
  if (threadTs) return toast("Commands do not work in threads.");
  if (!COMMAND.test(text)) return toast(`${text.split(/\s/)[0]} is not a command. Try /earmark.`);
  return post("command", { ...where, text: text.replace(COMMAND, "") });
}
