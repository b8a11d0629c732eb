// Gets an element ready for the mouse or the keyboard. Gives null if it is gone or covered.
([owner, reference, purpose]) => {
  const state = window[Symbol.for("earmark")];
  const element = state?.document === owner && state.elements[reference];
  if (!element?.isConnected) return null;
  if (purpose === "element") return element;
  if (purpose === "keyboard") {
    element.focus();
    element.select?.();
    return element.getRootNode().activeElement === element || null;
  }
  // A styled radio button is hidden, and people click its label.
  for (const target of [element, ...(element.labels ?? [])]) {
    target.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    for (const box of target.getClientRects()) {
      const point = [box.x + box.width / 2, box.y + box.height / 2];
      if (!target.contains(target.getRootNode().elementFromPoint(...point))) continue;
      if (purpose === "target") return target;
      state.aimedAt = target;
      return point;
    }
  }
  return null;
}
