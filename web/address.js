// The scene's address. On a page that the scene owns, the browser's follows it.
const INTERVAL_MS = 400; // Browsers ignore, or refuse, a page that changes its address more often.
/** Whether an address's fragment changes the picture. Any other belongs to the page's author. */
export const IS_OURS = /[#&](eye|target|tint|cut|(color|filter)\d*)=/;

export class Address {
  query;
  #fragment = "";
  #ownsPage;
  #timer = 0;
  #writtenMs = -Infinity;

  constructor(address, ownsPage) {
    [this.query, this.#fragment = ""] = address.replace(/^\?/, "").split("#");
    this.#ownsPage = ownsPage;
    if (ownsPage) this.#fragment = location.hash.slice(1);
  }

  toString() {
    return `${this.query}#${this.#fragment}`;
  }

  /** `how` is "new" for a step in the history, "now", or "soon" while changes keep coming. */
  follow(query, fragment, how) {
    const isNew = how === "new" && query !== this.query;
    if (isNew && this.#timer) this.#write("replaceState");
    const changed = query !== this.query || fragment !== this.#fragment;
    this.query = query;
    this.#fragment = fragment;
    if (!this.#ownsPage || !(changed || this.#timer)) return;
    const waitMs = how === "soon" ? this.#writtenMs + INTERVAL_MS - performance.now() : 0;
    if (waitMs > 0) this.#timer ||= setTimeout(() => this.#write("replaceState"), waitMs);
    else this.#write(isNew ? "pushState" : "replaceState");
  }

  /** Calls `onQuery(address)` or else `onFragment(fragment)` when the user goes somewhere else. */
  listen(onQuery, onFragment, signal) {
    const moved = () => {
      this.#cancel();
      const [query, fragment] = [location.search.slice(1), location.hash.slice(1)];
      const before = [this.query, this.#fragment];
      [this.query, this.#fragment] = [query, fragment];
      if (query !== before[0]) onQuery(String(this));
      else if (fragment !== before[1]) onFragment(fragment);
    };
    if (this.#ownsPage) addEventListener("popstate", moved, { signal });
    signal.addEventListener("abort", () => this.#cancel(), { once: true });
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }

  #write(method) {
    this.#cancel();
    const url = new URL(location.href);
    url.search = this.query;
    if (this.#fragment || IS_OURS.test(url.hash)) url.hash = this.#fragment;
    if (url.href === location.href) return;
    this.#writtenMs = performance.now();
    try {
      history[method](null, "", url);
    } catch (error) {
      console.warn(error); // A sandboxed frame has no history.
    }
  }
}
