// The element to act on, or a string that says why there is none.
([owner, reference, pointing]) => {
  const state = window[Symbol.for("earmark")];
  let element = state?.document === owner && state.elements[reference];
  if (!element?.isConnected) return "stale";
  if (!pointing) return element;
  const reaches = (target) => {
    target.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    return [...target.getClientRects()].some((box) => {
      const top = target.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      return top && target.contains(top);
    });
  };
  // A styled radio button is hidden, and people click its label.
  return [element, ...(element.labels ?? [])].find(reaches) ?? "covered";
}
