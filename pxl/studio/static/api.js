// Asking the server.

const token = new URLSearchParams(location.search).get("token");

export const OUTDATED = 409;
export const NEEDS_CONSENT = 428;

/** Rejects with the server's own words, and its `status`. */
export async function ask(request, fields = {}) {
  const options = { method: "POST", headers: { "X-Pxl-Token": token }, body: JSON.stringify(fields) };
  const response = await fetch(`/api/${request}`, options).catch(() => {
    throw new Error("the studio has stopped; run pxl studio again");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: "pxl failed at this; its terminal says why" }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A job that runs once at a time. However often it is called meanwhile, it then runs once more. */
export function oneAtATime(job) {
  let running = null;
  let isWanted = false;
  async function run() {
    try {
      while (isWanted) {
        isWanted = false;
        await job();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    return (running ??= run());
  };
}
