import { setUpComposer } from "./composer.js";
import { showConversation } from "./conversation.js";
import { byId } from "./dom.js";
import { showForm } from "./form.js";
import { setUpPanel } from "./panel.js";
import { showSidebar } from "./sidebar.js";
import { HOME, direct, get, poll, post, state } from "./state.js";

const DRAWERS = ["sidebar", "panel"];

function show() {
  showSidebar(go);
  showConversation();
  showForm();
}

function go(user, place) {
  state.user = user;
  // Whoever is looking, the only direct conversation that they have is their own.
  const known = place === HOME || state.channels.some(({ id }) => id === place);
  state.place = place.startsWith("D") ? direct(user) : known ? place : state.channels[0].id;
  history.replaceState(null, "", `?user=${encodeURIComponent(user)}#${state.place}`);
  openDrawer(null);
  show();
  if (state.place === HOME) post("home", { user });
}

function openDrawer(open) {
  document.body.dataset.drawer = open ?? "";
  for (const name of DRAWERS) byId(`show-${name}`).setAttribute("aria-expanded", name === open);
}

async function refresh() {
  const answers = await Promise.all([get("messages"), get("views")]).catch(() => null);
  byId("offline").hidden = Boolean(answers);
  if (answers) Object.assign(state, ...answers);
}

Object.assign(state, await get("people"), await get("clock"));
await refresh();
for (const name of DRAWERS) byId(`show-${name}`).addEventListener("click", () => openDrawer(name));
byId("scrim").addEventListener("click", () => openDrawer(null));
addEventListener("keydown", (event) => event.key === "Escape" && openDrawer(null));
setUpComposer();

const asked = new URLSearchParams(location.search).get("user");
const [place, ts = ""] = location.hash.slice(1).split("/");
go((state.people.find(({ id }) => id === asked) ?? state.people[0]).id, place);
document.querySelector(`[data-ts="${CSS.escape(ts)}"]`)?.scrollIntoView();
setUpPanel();
poll(() => refresh().then(show), 500);
