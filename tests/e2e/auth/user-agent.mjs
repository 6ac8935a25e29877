// A user in a browser, as far as signing in needs one: cookies, redirects and forms.

/** The user stops at a host's redirect, so nothing is ever sent here. */
export const CALLBACK = "http://127.0.0.1/callback";

export class UserAgent {
  cookies = new Map();
  /** Every URL, header and page that this user has seen. */
  seen = "";

  /** `reach` gives the URL to use for a public one, as a load balancer would. */
  constructor(login, reach = (url) => url) {
    Object.assign(this, { login, reach });
  }

  /** One request. Gives `{ status, headers, page, next, form }`, where `form` says yes. */
  async visit(url, body) {
    const headers = { cookie: [...this.cookies.values()].join("; "), "x-login": this.login };
    const options = { method: body ? "POST" : "GET", headers, body, redirect: "manual" };
    const response = await fetch(this.reach(String(url)), options);
    for (const line of response.headers.getSetCookie()) {
      const [pair] = line.split(";");
      if (line.includes("Max-Age=0")) this.cookies.delete(pair.split("=")[0]);
      else this.cookies.set(pair.split("=")[0], pair);
    }
    const page = await response.text();
    this.seen += `${url} ${[...response.headers]} ${page}`;
    const action = page.match(/action="([^"]+)"/)?.[1];
    const next = response.headers.get("location") ?? action;
    const hidden = [...page.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
    const fields = [
      ...hidden.map((it) => it.slice(1)),
      ["login", this.login],
      ["decision", "allow"],
    ];
    return {
      status: response.status,
      headers: response.headers,
      page,
      next: next && new URL(next, url),
      form: action && new URLSearchParams(fields),
    };
  }

  /** Says yes to everything, up to the first URL that starts with `until`, and gives that URL. */
  async follow(start, until = CALLBACK) {
    let step = { next: new URL(start) };
    while (!step.next.href.startsWith(until)) {
      const url = step.next;
      step = await this.visit(url, step.form);
      if (!step.next) throw new Error(`signing in stopped at ${url}:\n${step.page}`);
    }
    return step.next;
  }
}
