// Who is looking, where, and what they have not read yet.

import { avatar } from "./conversation.js";
import { byId, draw, el } from "./dom.js";
import { HOME, direct, state, visible } from "./state.js";

const lastRead = new Map();

function unread(channel, user) {
  const since = lastRead.get(`${user} ${channel}`) ?? "";
  return visible(channel, user).some((message) => message.ts > since && message.user !== user);
}

const dot = () => el("span.dot", { role: "img", "aria-label": "unread" });

export function showSidebar(go) {
  lastRead.set(`${state.user} ${state.place}`, visible(state.place).at(-1)?.ts);

  function list(node, places) {
    const news = places.map(([id]) => unread(id, state.user));
    draw(node, [places, news, state.place], () =>
      places.map(([id, sign, name], index) =>
        el(
          "button.place",
          {
            "data-key": id,
            "aria-current": id === state.place && "page",
            onclick: () => go(state.user, id),
          },
          el("span.sign", { "aria-hidden": "true" }, sign),
          name,
          news[index] && dot(),
        ),
      ),
    );
  }
  list(byId("channels"), state.channels.map(({ id, name }) => [id, "#", name]));
  list(byId("app-places"), [[direct(), "@", "Direct messages"], [HOME, "⌂", "App Home"]]);

  const news = state.people.map(({ id }) => unread(direct(id), id));
  draw(byId("people"), [state.people, news, state.user], () =>
    state.people.map(({ id, name, role }, index) =>
      el(
        "label.person",
        {},
        el("input", {
          type: "radio",
          name: "person",
          "data-key": id,
          "aria-label": name,
          checked: id === state.user,
          onchange: () => go(id, state.place),
        }),
        avatar(id),
        el("span.who", {}, el("strong", {}, name), el("small", {}, role)),
        news[index] && dot(),
      ),
    ),
  );
}
