// What the page knows, and its calls to the control API.

import { toast } from "./dom.js";

export const HOME = "home";

export const state = {
  user: "",
  place: "",
  people: [],
  bot: {},
  channels: [],
  shortcuts: {},
  messages: [],
  views: {},
  now: Date.now() / 1000,
};

export const person = (id) => [state.bot, ...state.people].find((each) => each.id === id);
export const direct = (user = state.user) => `D${user}`;

export const visible = (channel, user = state.user) =>
  state.messages.filter((each) => each.channel === channel && (each.ephemeral_to ?? user) === user);

export function formatTime(seconds, options) {
  const timeZone = person(state.user).time_zone;
  return new Date(seconds * 1000).toLocaleString("en-US", { timeZone, ...options });
}

/** The answer, or null where there is no such thing. */
export async function get(name) {
  const response = await fetch(`/sandbox/${name}`);
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`${name}: ${response.status}`);
  return response.json();
}

/** The answer, or null once the reason has been shown. */
export async function post(name, body) {
  try {
    const response = await fetch(`/sandbox/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    if (answer.late) toast("The app took more than 3 seconds to answer.");
    if (response.ok) return answer;
    toast(answer.error);
  } catch {
    toast("The sandbox did not answer.");
  } finally {
    dispatchEvent(new Event("acted"));
  }
  return null;
}

/** Runs `refresh` now, after each act and at intervals, but never twice at once. */
export function poll(refresh, intervalMilliseconds) {
  let timer;
  let running = false;
  let again = false;
  async function run() {
    again = running;
    if (running) return;
    clearTimeout(timer);
    running = true;
    try {
      if (!document.hidden) await refresh();
    } finally {
      running = false;
      timer = setTimeout(run, again ? 0 : intervalMilliseconds);
    }
  }
  addEventListener("acted", run);
  run();
}

/** The path of a URL that points at this sandbox, under either name for loopback. */
export function ownPath(url) {
  if (!URL.canParse(url)) return null;
  const { hostname, port, pathname, search } = new URL(url);
  const own = ["127.0.0.1", "localhost"].includes(hostname) && port === location.port;
  return own ? pathname.replace(/^\/+/, "/") + search : null;
}
