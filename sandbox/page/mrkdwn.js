// Slack's text formats, as nodes.

import { openWallet, isWallet } from "./dialogs.js";
import { el } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { formatTime, person, state } from "./state.js";

const STYLES = { "*": "strong", _: "em", "~": "s" };
const INLINE = new RegExp(
  [
    "<(?<reference>[^<>\\n]+)>",
    "`(?<code>[^`\\n]+)`",
    "(?<![\\p{L}\\p{N}])(?<mark>[*_~])(?!\\s)" +
      "(?<styled>(?:<[^<>\\n]+>|[^<\\n])+?)\\k<mark>(?![\\p{L}\\p{N}])",
    "(?<url>https?://(?:(?!&[lg]t;)[^\\s<>])+(?<![.,;:!?)]))",
    "(?<![\\p{L}\\p{N}])(?<broadcast>@(?:here|channel|everyone))\\b",
  ].join("|"),
  "gu",
);
const DATES = {
  date: { month: "long", day: "numeric", year: "numeric" },
  date_short: { month: "short", day: "numeric", year: "numeric" },
  date_long: { weekday: "long", month: "long", day: "numeric", year: "numeric" },
  time: { hour: "numeric", minute: "2-digit" },
  time_secs: { hour: "numeric", minute: "2-digit", second: "2-digit" },
};
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

const decode = (text) => text.replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity]);
const mention = (text, isMe) => el(`span.mention.${isMe ? "me" : ""}`, {}, text);

/** A Block Kit text object. */
export function text(object) {
  if (!object) return [];
  if (object.type === "mrkdwn") return mrkdwn(object.text, object.verbatim);
  return [object.emoji === false ? object.text : withEmoji(object.text)];
}

export function mrkdwn(source, verbatim = false) {
  return source.split(/```\n?([\s\S]+?)```\n?/).flatMap((part, index) => {
    if (index % 2) return el("pre", {}, decode(part));
    return part.split(/((?:^(?:>|&gt;).*\n?)+)/m).flatMap((lines, position) => {
      if (position % 2 === 0) return inline(lines, verbatim);
      return el("blockquote", {}, inline(lines.replace(/^(?:>|&gt;) ?/gm, ""), verbatim));
    });
  });
}

function inline(source, verbatim) {
  const nodes = [];
  let end = 0;
  for (const match of source.matchAll(INLINE)) {
    nodes.push(withEmoji(decode(source.slice(end, match.index))), token(match.groups, verbatim));
    end = match.index + match[0].length;
  }
  return [...nodes, withEmoji(decode(source.slice(end)))];
}

function token({ reference, code, mark, styled, url, broadcast }, verbatim) {
  if (reference) return resolve(reference);
  if (code) return el("code", {}, decode(code));
  if (mark) return el(STYLES[mark], {}, inline(styled, verbatim));
  if (verbatim) return decode(url ?? broadcast);
  return url ? link(decode(url), decode(url)) : mention(broadcast, true);
}

function resolve(reference) {
  const [target, ...rest] = reference.split("|").map(decode);
  const label = rest.join("|");
  const id = target.slice(1);
  if (target.startsWith("@")) return mention(`@${person(id)?.name ?? id}`, id === state.user);
  if (target.startsWith("#")) {
    return mention(`#${state.channels.find((each) => each.id === id)?.name ?? (label || id)}`);
  }
  if (target.startsWith("!date^")) return date(target, label);
  if (target.startsWith("!subteam^")) return mention(label || `@${target.split("^")[1]}`);
  if (/^!(here|channel|everyone)$/.test(target)) return mention(`@${id}`, true);
  if (/^(https?:\/\/|mailto:)/i.test(target)) return link(target, label || target);
  return label || `<${target}>`;
}

function link(href, label) {
  const onclick = (event) => {
    if (!isWallet(href)) return;
    event.preventDefault();
    openWallet(href);
  };
  return el("a", { href, target: "_blank", rel: "noopener noreferrer", onclick }, label);
}

function date(target, fallback) {
  const [, unix, format = ""] = target.split("^");
  if (!/^\d{1,11}$/.test(unix)) return fallback;
  const day = (seconds) => formatTime(seconds, { dateStyle: "short" });
  const near = ["yesterday", "today", "tomorrow"].find(
    (_, index) => day(state.now + (index - 1) * 86400) === day(unix),
  );
  let known = true;
  const written = format.replace(/\{(\w+?)(_pretty)?\}/g, (_, name, pretty) => {
    if (name === "date_num") {
      const digits = { year: "numeric", month: "2-digit", day: "2-digit" };
      return formatTime(unix, digits).replace(/(.+)\/(.+)\/(.+)/, "$3-$1-$2");
    }
    known &&= Object.hasOwn(DATES, name);
    return (pretty && near) || formatTime(unix, DATES[name]);
  });
  return known && written ? written : fallback;
}
