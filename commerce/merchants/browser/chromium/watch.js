// Runs before each page's own scripts, so that a reader can wait for the work that an action
// started (a debounce, a slow render) and never has to sleep for a guessed time.
(() => {
  const state = (window[Symbol.for("earmark")] = {
    elements: [], references: new WeakMap(), document: Math.random().toString(36),
  });
  const start = window.setTimeout.bind(window), stop = window.clearTimeout.bind(window);
  const timers = new Set();
  let actedAt = -Infinity, changedAt = 0, depth = 0;
  for (const kind of ["click", "input", "change", "keydown"])
    addEventListener(kind, () => (actedAt = performance.now()), true);
  // If the page shifts between aiming and clicking, the click must not land on something else.
  for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
    addEventListener(kind, (event) => {
      if (!state.aimedAt || !event.isTrusted) return;
      const missed = state.aimedAt.isConnected && !event.composedPath().includes(state.aimedAt);
      if (missed) { event.preventDefault(); event.stopImmediatePropagation(); }
      if (kind === "click") state.aimedAt = null;
    }, true);
  let leftAt = -Infinity;
  addEventListener("beforeunload", () => (leftAt = performance.now()));
  addEventListener("submit", (event) => start(() => {
    if (!event.defaultPrevented && event.target.method !== "dialog") leftAt = performance.now();
  }), true);
  new MutationObserver(() => (changedAt = performance.now())).observe(document, {
    subtree: true, childList: true, characterData: true,
  });
  window.setTimeout = (work, delay = 0, ...rest) => {
    if (typeof work !== "function") return start(work, delay, ...rest);
    const own = depth + 1;
    const id = start(() => {
      timers.delete(id);
      depth = own;
      try { work.apply(window, rest); } finally { depth = 0; }
    }, delay);
    // Longer timers hide notices, and those that keep starting others are clocks or carousels.
    if (own < 3 && delay <= (performance.now() - actedAt < 50 ? 1200 : 600)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => { timers.delete(id); stop(id); };
  const sliding = () => document.getAnimations().some((one) =>
    one.playState === "running" && one.effect.getComputedTiming().endTime <= 600 &&
    /^(transform|translate|opacity|left|right|visibility|height|)$/.test(one.transitionProperty ?? ""));
  state.quiet = async (limit) => {
    const end = performance.now() + limit;
    state.aimedAt = null;
    do await new Promise((done) => start(done, 8));
    while (performance.now() < end && (document.readyState === "loading" || timers.size ||
      performance.now() - leftAt < limit ||
      performance.now() - changedAt < 25 || sliding()));
  };
})();
