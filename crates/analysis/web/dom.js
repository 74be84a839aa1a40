// Elements, canvases and the tooltip. Strings only ever enter the page as text.

/** In the order of the analysis, and named as their colours are in the style sheet. */
export const CLASSES = ["compute", "transfer", "waiting", "other"];

/** @template {HTMLElement} T @param {string} id @param {new () => T} type @returns {T} */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {string} className @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} name */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {string} hex Such as `#0072b2`. */
export const channels = (hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));

/** Clears a canvas, and makes it sharp at its size on the page. @param {HTMLCanvasElement} canvas */
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/** Draws now, and again when the size or the colours change.
 * @param {HTMLCanvasElement} canvas @param {() => void} draw */
export function keepDrawn(canvas, draw) {
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

/** @param {HTMLElement} element @param {(x: number, y: number) => string[]} describe */
export function explainOnHover(element, describe) {
  const tip = find("tip", HTMLElement);
  element.addEventListener("pointermove", (event) => {
    tip.textContent = event.buttons ? "" : describe(event.offsetX, event.offsetY).join("\n");
    tip.hidden = tip.textContent === "";
    tip.style.left = "0";
    const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
    const fits = event.clientY + 18 + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${event.clientY + (fits ? 18 : -10 - tip.offsetHeight)}px`;
  });
  for (const type of ["pointerleave", "wheel"]) {
    element.addEventListener(type, () => tip.toggleAttribute("hidden", true), { passive: true });
  }
}
