// The accessibility tree of one frame, by ARIA's roles and names. It adds what an
// ARIA snapshot leaves out and a buyer relies on: prices struck through by CSS and drawers parked
// off screen are dropped, and fields keep their form and autocomplete hints. No password is read.
async (limit) => {
  const state = window[Symbol.for("earmark")];
  if (!state) return null;
  await state.quiet(limit);
  const MOST_NODES = 20000;
  const ROLES = {
    BUTTON: "button", SUMMARY: "button", TEXTAREA: "textbox", SELECT: "combobox", IMG: "img",
    CANVAS: "img", svg: "img", NAV: "navigation", MAIN: "main", ASIDE: "complementary",
    DIALOG: "dialog", FORM: "form", FIELDSET: "group", TABLE: "table", TR: "row", TD: "cell",
    TH: "columnheader", LI: "listitem", UL: "list", OL: "list", LABEL: "label", IFRAME: "iframe",
    H1: "heading", H2: "heading", H3: "heading", H4: "heading", H5: "heading", H6: "heading",
  };
  const INPUTS = {
    submit: "button", button: "button", image: "button", reset: "button", radio: "radio",
    checkbox: "checkbox", number: "spinbutton", search: "searchbox",
  };
  const ALIASES = { alertdialog: "dialog", radiogroup: "group", switch: "checkbox", image: "img",
    menuitemradio: "radio", presentation: "generic", none: "generic" };
  const FIELDS = /^(textbox|searchbox|spinbutton|combobox|radio|checkbox)$/;
  const SPLIT_PRICE = /^[-−]?[A-Z]{0,2}[$£€¥￥₹]?\s?\d[\d.,\s]*[$£€元]?$/;
  const clean = (text) => (text ?? "").replace(/(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)/g, "'")
    .replace(/[\u200b-\u200f\u00ad\ue000-\uf8ff]/g, "").replace(/\s+/g, " ").trim().slice(0, 2000);
  const reference = (element) => {
    if (!state.references.has(element))
      state.references.set(element, state.elements.push(element) - 1);
    return state.references.get(element);
  };
  const seen = (element) => element.checkVisibility({ visibilityProperty: true });
  const labelOf = (element) => [...(element.labels ?? [])].find(seen);
  const caption = (node) => node.nodeType === Node.TEXT_NODE ? node.data :
    /^(SELECT|TEXTAREA|SCRIPT|STYLE|DEL|S)$/.test(node.tagName) ? "" :
      ` ${[...node.childNodes].map(caption).join("")} `;

  function roleOf(element) {
    const tag = element.tagName, stated = element.getAttribute("role")?.split(" ")[0];
    if (tag === "A" && element.href && !/^(button|radio|option|tab)$/.test(stated)) return "link";
    if (stated) return ALIASES[stated] ?? stated;
    if (tag === "INPUT") return INPUTS[element.type] ?? "textbox";
    if (tag === "HEADER" || tag === "FOOTER") {
      const inner = element.parentElement?.closest("article,aside,main,section,li,dialog,form,[role]");
      return inner ? "generic" : tag === "HEADER" ? "banner" : "contentinfo";
    }
    return ROLES[tag] ?? "generic";
  }

  function isHidden(element, style, role) {
    if (style.display === "contents") return false;
    if (role === "radio" || role === "checkbox") {
      if (element.ariaHidden === "true" && !labelOf(element)) return true;
      const twin = element.previousElementSibling?.getAttribute("role") === role;
      return twin && element.tagName === "INPUT" ? true : !seen(element) && !labelOf(element);
    }
    if (!seen(element)) return true;
    const floats = style.position === "fixed", field = FIELDS.test(role);
    if (!floats && !field && role !== "dialog" && style.position !== "absolute" &&
        style.overflowY === "visible") return false;
    const box = element.getBoundingClientRect();
    if (field) return box.width < 3 || box.height < 3 || box.right + scrollX < 0 ||
      (style.opacity === "0" && element.tagName !== "SELECT") ||
      (element.tabIndex < 0 && !!element.closest("[aria-hidden=true]"));
    if (floats || role === "dialog") return style.opacity === "0" || (box.width > 0 &&
      (box.left >= innerWidth - 1 || box.right <= 1 ||
        (floats && box.height > 0 && (box.top >= innerHeight || box.bottom <= 0))));
    if (box.right + scrollX < -500) return true;
    // Text that is kept for screen readers counts. A field hidden the same way is a twin or a trap.
    const unseen = style.opacity === "0" || (box.width < 3 && style.overflowY !== "visible");
    if (unseen && element.querySelector("input:not([type=radio],[type=checkbox],[type=hidden])"))
      return true;
    return element !== document.body && style.overflowY !== "visible" && !(box.height && box.width);
  }

  function describe(element, node) {
    const get = (name) => element.getAttribute(name);
    const native = /^(INPUT|SELECT|TEXTAREA)$/.test(element.tagName), field = FIELDS.test(node.role);
    const labels = element.ariaLabelledByElements?.length ? element.ariaLabelledByElements :
      get("aria-label") || !field ? [] : element.labels ?? [];
    node.name = clean([...labels].map(caption).join(" ")) || clean(get("aria-label")) ||
      clean((native ? get("placeholder") : element.innerText?.trim()) ||
        (native && !field ? element.value || element.alt : "") || get("title") ||
        element.querySelector("img")?.alt || element.querySelector("svg title")?.textContent ||
        element.querySelector("[aria-label]")?.ariaLabel);
    node.hint = clean(["name", "id", "placeholder", "title", field ? "" : "class"]
      .map((name) => name && get(name)).join(" "));
    node.tooltip = clean(get("title"));
    if (element.matches(":disabled,[aria-disabled=true],button.disabled")) node.disabled = true;
    if (element.checked || element.matches("[aria-checked=true],[aria-pressed=true]," +
      "[aria-selected=true]")) node.checked = true;
    if (element.matches("[aria-pressed]")) node.toggles = true;
    if (element.matches("[aria-expanded=false],details:not([open])>summary")) node.collapsed = true;
    if (element.form) node.form = reference(element.form);
    if (element.href && !/^(javascript:|#?$)/.test(get("href"))) node.url = String(element.href);
    if (node.role === "button" && element.matches("[aria-haspopup=listbox]")) node.role = "combobox";
    node.kind = native || element.tagName === "BUTTON" ? element.type : "";
    if (!FIELDS.test(node.role)) return;
    node.required = element.matches("[required],[aria-required=true]");
    node.read_only = !!element.readOnly;
    node.invalid = element.ariaInvalid === "true";
    node.autocomplete = get("autocomplete") ?? "";
    node.group = get("name") ?? "";
    if (element.maxLength > 0) node.longest = element.maxLength;
    if (element.tagName === "SELECT") {
      node.options = [...element.options].map((one) => [clean(one.text), one.value, one.disabled]);
      node.value = clean(element.selectedOptions[0]?.text);
    } else if (element.type !== "password") {
      node.value = clean(native ? element.value : get("aria-valuenow") ?? element.innerText);
    }
  }

  function childrenOf(element, style) {
    const source = element.shadowRoot?.childNodes ??
      (element.assignedNodes?.().length ? element.assignedNodes() : element.childNodes);
    const closed = element.tagName === "DETAILS" && !element.open;
    const children = [];
    let run = "";
    const flush = () => {
      if (clean(run)) children.push({ role: "text", name: clean(run), font: parseFloat(style.fontSize) });
      run = "";
    };
    for (const child of source) {
      if (child.nodeType === Node.TEXT_NODE) run += closed ? "" : child.data;
      else if (child.nodeType !== Node.ELEMENT_NODE) continue;
      // Search results highlight parts of words.
      else if (child.matches("mark,:is(a,h2,h3,h4)>em") && !child.children.length) run += child.textContent;
      else { flush(); const node = read(child, style); if (node) children.push(node); }
    }
    flush();
    return children;
  }

  let count = 0;
  function read(element, outer) {
    if (++count > MOST_NODES || /^(SCRIPT|STYLE|NOSCRIPT|TEMPLATE|DEL|BR)$/.test(element.tagName)) return null;
    const style = getComputedStyle(element), node = { role: roleOf(element) };
    if (isHidden(element, style, node.role)) return null;
    const struck = style.textDecorationLine.includes("line-through");
    if (struck && node.role === "generic") return null;
    if (/^(generic|listitem)$/.test(node.role) && !element.closest("label") && (element.onclick ||
      (style.cursor === "pointer" && outer?.cursor !== "pointer")) && element !== document.body &&
      !element.querySelector("a[href],input,select,button")) node.role = "button";
    node.shape = `${element.tagName}.${element.classList[0]?.replace(/\d+/g, "") ?? ""}`;
    if (style.position === "fixed") node.floats = true;
    if (element.ariaBusy === "true") node.busy = true;
    if (element.ariaCurrent && element.ariaCurrent !== "false") node.checked = true;
    if (FIELDS.test(node.role) || /^(button|link|option|tab|menuitem)$/.test(node.role)) describe(element, node);
    else node.name = clean(element.getAttribute("aria-label") ?? element.alt ?? element.title);
    if (node.role === "heading") node.level = +(element.ariaLevel ?? element.tagName[1]) || 2;
    if (node.role === "label" && /radio|checkbox/.test(element.control?.type))
      node.labels = reference(element.control);
    if (node.role === "img") {
      const box = element.getBoundingClientRect();
      node.size = [box.width, box.height];
      node.hint = `${element.id} ${element.getAttribute("class")} ${(element.src ?? "").slice(0, 200)}`;
      if (!node.name && box.width < 80) return null;
    }
    if (node.role === "iframe") node.url = element.src;
    if (node.role !== "generic" || node.floats) node.reference = reference(element);
    if (/^(INPUT|SELECT|TEXTAREA|IFRAME|svg)$/.test(element.tagName)) return node;
    node.children = childrenOf(element, style);
    const parts = node.children;
    if (parts.length > 1 && parts.length < 5 && parts.every((part) => part.role === "text")) {
      // "$", "7", "99" in three elements are one price.
      const cents = element.querySelector("sup")?.textContent.match(/^\d\d$/) &&
        !/[.,]\d\d$/.test(element.textContent.trim());
      const whole = parts.map((part, at) =>
        (cents && at === parts.length - 1 ? "." : "") + part.name).join("");
      const numbers = parts.filter((part) => /^\D?\d/.test(part.name) && !/^[.,]/.test(part.name));
      if (SPLIT_PRICE.test(whole) && (numbers.length < 2 || cents || /\d[.,]$/.test(numbers[0].name) ||
        parts.some((part) => /^[.,]$/.test(part.name))))
        node.children = [{ role: "text", name: whole }];
    }
    if (node.role !== "generic" || node.floats || node.busy || node.name) return node;
    if (node.children.length > 1) return node;
    return node.children.length ? { ...node.children[0], shape: node.shape } : null;
  }

  const root = (document.body && read(document.body, null)) ?? { role: "generic" };
  const folded = [...document.links].filter((link) => !state.references.has(link) || !seen(link))
    .slice(0, 300).map((link) => ({ role: "link", url: link.href,
      name: clean(link.getAttribute("aria-label") ?? link.textContent) }));
  const currency = document.querySelector("[itemprop=priceCurrency],meta[property$='price:currency']");
  return JSON.stringify({
    url: location.href, document: state.document, language: document.documentElement.lang,
    currency: currency?.getAttribute("content") ?? "", root, folded,
  });
}
