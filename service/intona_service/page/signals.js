// Waiting, and giving up.

export function pause(milliseconds, signal) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds)).then(() => signal?.throwIfAborted());
}

/** A controller that also aborts when one of `signals` does. Safari 16 cannot join signals itself. */
export function controllerUnder(...signals) {
  const controller = new AbortController();
  for (const signal of signals.filter(Boolean)) {
    if (signal.aborted) controller.abort(signal.reason);
    signal.addEventListener("abort", () => controller.abort(signal.reason), { signal: controller.signal });
  }
  return controller;
}

/** For work of which only the newest counts: each call aborts the signal that the last one gave. */
export function newestOnly(signal) {
  let controller;
  return () => {
    controller?.abort();
    controller = controllerUnder(signal);
    return controller.signal;
  };
}
