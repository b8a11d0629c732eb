// Behind the scenes: the ledger, what the stand-ins saw, the clock and the faults.

import { arrange, byId, cached, draw, el } from "./dom.js";
import { formatTime, get, poll, post, state } from "./state.js";

const TOTALS = {
  authorized: "Authorized",
  spent: "Spent",
  refund_due: "Due back",
  refunded: "Refunded",
};
const switches = new Map();

const words = (name) => name.replaceAll("_", " ");
const note = (text) => el("p.note", {}, text);
const money = (cents, currency = "USD") =>
  (cents / 100).toLocaleString("en-US", { style: "currency", currency });

export function setUpPanel() {
  for (const button of document.querySelectorAll("[data-advance-seconds]")) {
    const body = { advance_seconds: Number(button.dataset.advanceSeconds) };
    button.addEventListener("click", () => post("clock", body));
  }
  byId("fault-filter").addEventListener("input", filterFaults);
  // A ledger that cannot be read must not go on looking verified.
  poll(() => get("ledger").then(showLedger, () => showLedger("unreadable")), 1500);
  poll(async () => {
    const answers = await Promise.all(["world", "faults", "clock"].map(get)).catch(() => null);
    if (!answers) return;
    const [outside, { faults }, { now }] = answers;
    state.now = now;
    const time = formatTime(now, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
    draw(byId("now"), time, () => time);
    showOutside(outside);
    showFaults(faults);
  }, 1000);
}

function showLedger(ledger) {
  const verified = ledger?.verified;
  draw(byId("verified"), [verified], () => {
    if (verified === undefined) return null;
    return verified ? el("span.pill.good", {}, "✓ Verified") : el("span.pill.bad", {}, "Does not verify");
  });
  draw(byId("ledger"), [ledger, state.user], () => {
    if (!ledger) return note("The ledger shows here under earmark demo.");
    if (!ledger.entries) return note("The ledger cannot be read just now.");
    if (!ledger.entries.length) return note("Empty so far. Each step of a purchase is signed here.");
    const entries = ledger.entries.toSorted((a, b) => b.seq - a.seq).map(entry);
    return [ledger.totals.map(totals), el("ol.entries", { "aria-label": "Entries" }, entries)];
  });
}

function totals(row) {
  const tiles = Object.entries(TOTALS).map(([name, label]) =>
    el("div", { role: "group", "aria-label": label }, el("small", {}, label), el("b", {}, row[name])),
  );
  return el("div.totals", { role: "group", "aria-label": `Totals in ${row.currency}` }, tiles);
}

function entry({ seq, at, type, purchase, summary, hash }) {
  const time = formatTime(Date.parse(at) / 1000, { timeStyle: "short" });
  return el(
    "li",
    {},
    el("span.seq", {}, String(seq)),
    el(
      "div",
      {},
      el("div.entry-head", {}, el("b", {}, type), el("time", { datetime: at }, time)),
      summary && el("p", {}, summary),
      el("small", { title: hash }, [purchase, hash.slice(0, 12)].filter(Boolean).join(" · ")),
    ),
  );
}

function showOutside({ orders, charges, wallet_requests: requests, shop_orders: shopOrders }) {
  const rows = [
    ...requests.map(({ amount, status }) => ["Wallet request", amount, words(status)]),
    ...charges.map(({ amount, refunded }) => [
      "Charge",
      amount,
      refunded ? `${money(refunded)} refunded` : "charged",
    ]),
    ...orders.map(({ total, status }) => ["Order", total, words(status)]),
    ...shopOrders.map((each) => [each.seller ?? "Store order", each.total, each.status, each.currency]),
  ];
  const row = ([kind, cents, status, currency]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, kind),
      el("td", {}, el("span.pill", {}, status)),
      el("td", {}, cents == null ? "–" : money(cents, currency)),
    );
  draw(byId("outside"), rows, () =>
    rows.length ? el("table", {}, rows.map(row)) : note("No wallet request, charge or order yet."),
  );
}

function showFaults(faults) {
  const rows = faults.map(({ name, description, on }) => {
    const row = cached(switches, name, () => faultSwitch(name, description));
    // An answer that was on its way while the switch moved is out of date.
    if (row.unsettled) row.unsettled = row.sending;
    else row.box.checked = on;
    return row.node;
  });
  arrange(byId("faults"), rows);
  const count = faults.filter((fault) => fault.on).length;
  draw(byId("fault-count"), count, () => count && el("span.pill.bad", {}, `${count} on`));
}

function faultSwitch(name, description) {
  const box = el("input", { type: "checkbox", role: "switch", "aria-label": words(name) });
  const about = el("span", {}, el("b", {}, words(name)), el("small", {}, description));
  const row = { box, node: el("label.fault", {}, about, box) };
  box.addEventListener("change", async () => {
    row.unsettled = row.sending = true;
    await post("fault", { name, on: box.checked });
    row.sending = false;
  });
  return row;
}

function filterFaults() {
  const wanted = words(byId("fault-filter").value).trim().toLowerCase();
  for (const { node } of switches.values()) {
    node.hidden = !node.textContent.toLowerCase().includes(wanted);
  }
}
