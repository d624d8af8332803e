// Shows the view that the address names. A view is an async function that returns its elements.

import { assignmentAddress, here } from "./address.js";
import { authorizeWith } from "./api.js";
import { fill, h } from "./dom.js";
import { dropKey, heldKey, holdKey, isLaunched, keyEvents } from "./key.js";
import { notePlace, placeAt } from "./places.js";
import { identify, signInByLink, signOut } from "./session.js";
import { assignmentView } from "./views/assignment.js";
import { assignmentsView, editAssignmentView, newAssignmentView } from "./views/assignments.js";
import { attemptView } from "./views/attempt.js";
import { classView } from "./views/class.js";
import { courseView } from "./views/course.js";
import { jobView, rowView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { learnerView } from "./views/learner.js";
import { newSetView } from "./views/new-set.js";
import { setsView, setView } from "./views/sets.js";
import { launchAgainView, otherOwnerView, signInView } from "./views/sign-in.js";
import { tryView } from "./views/try.js";
import { button, heading, notice, waiting } from "./widgets.js";
import { plainly } from "./words.js";

const ROUTES = [
  [/^(?:\/|\/try)?$/, tryView],
  [/^\/class$/, classView],
  [/^\/assignments$/, assignmentsView],
  [/^\/assignments\/new$/, newAssignmentView],
  [/^\/assignments\/(?<id>[\w-]+)$/, assignmentView],
  [/^\/assignments\/(?<id>[\w-]+)\/edit$/, editAssignmentView],
  [/^\/assignments\/(?<id>[\w-]+)\/attempts\/(?<attempt>[\w-]+)$/, attemptView],
  [/^\/courses\/(?<course>[^/]+)$/, courseView],
  [/^\/learners\/(?<learner>[^/]+)$/, learnerView],
  [/^\/jobs$/, jobsView],
  [/^\/jobs\/(?<id>[\w-]+)$/, jobView],
  [/^\/jobs\/(?<id>[\w-]+)\/rows\/(?<position>\d{1,9})$/, rowView],
  [/^\/sets$/, setsView],
  [/^\/sets\/new$/, newSetView],
  [/^\/sets\/(?<id>[\w-]+)$/, setView],
  [/^\/sets\/(?<id>[\w-]+)\/add$/, newSetView],
];
const USED_LINK = "This sign-in link has been used or has expired.";
const SPINNER_AFTER_MS = 200;

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const account = document.getElementById("account");
const ownerName = document.getElementById("owner");
let visit = new AbortController();

function notFound() {
  const about = "It may have been deleted, have expired, or belong to another key.";
  return [
    heading("Nothing is here", { about }),
    h("p", { class: "owner-only" }, h("a", { href: "#/jobs" }, "See your jobs")),
  ];
}

function failure(error) {
  if (error.status === 404 || error instanceof URIError) return notFound();
  const again = button("Try again", () => show());
  return [heading("That did not work"), notice("fault", plainly(error.message)), h("p", {}, again)];
}

/** `reason` says why a key or a link did not work. */
async function chooseView(signal, reason) {
  if (!heldKey()) return isLaunched ? launchAgainView() : signInView({ reason, onSignedIn: () => show() });
  if (!isLaunched) {
    const owner = await identify(signal);
    fill(ownerName, "Signed in as ", h("bdi", {}, owner));
    if (reason) return otherOwnerView({ reason, owner, onContinue: () => show(), onSignOut: signOut });
  }
  const { path, query } = here();
  const [pattern, view] = ROUTES.find(([each]) => each.test(path)) ?? [];
  if (!view) return notFound();
  // A view goes on working after it is shown, and hands what goes wrong then to `fail`.
  const fail = (error) => signal.aborted || error.name === "AbortError" || display(failure(error));
  const parts = Object.entries(path.match(pattern).groups ?? {});
  const named = Object.fromEntries(parts.map(([name, text]) => [name, decodeURIComponent(text)]));
  return view({ ...named, query, signal, fail, refresh });
}

function refresh() {
  notePlace(location.hash);
  show();
}

function display(content) {
  fill(main, content);
  main.inert = false;
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Intona`;
  const place = placeAt(location.hash);
  scrollTo(0, place?.scroll ?? 0);
  const start = main.querySelector(place ? `[data-key="${CSS.escape(place.key)}"]` : "[data-start]");
  (start ?? title).focus({ preventScroll: !start });
}

function markNavigation() {
  nav.hidden = account.hidden = !heldKey();
  if (!heldKey()) fill(ownerName);
  const first = here().path.split("/")[1] || "try";
  const section = `#/${first === "courses" ? "assignments" : first}`;
  for (const link of nav.children) link.ariaCurrent = link.hash === section ? "page" : null;
}

async function show(reason) {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  markNavigation();
  main.inert = true; // the old view stays a moment, so that a quick change does not flash
  const slow = setTimeout(() => signal.aborted || fill(main, waiting("Loading…")), SPINNER_AFTER_MS);
  let content;
  try {
    content = await chooseView(signal, reason);
  } catch (error) {
    content = failure(error);
  }
  clearTimeout(slow);
  if (!signal.aborted) display(content);
}

async function arriveByLink(token) {
  history.replaceState(null, "", "#/try");
  visit.abort();
  fill(main, waiting("Signing in…"));
  try {
    await signInByLink(token);
  } catch (error) {
    return show(error.isAway || error.status >= 500 ? error.message : USED_LINK);
  }
  return show();
}

function arrive() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!isLaunched && given.has("sign-in")) return arriveByLink(given.get("sign-in"));
  if (isLaunched && given.has("token")) {
    holdKey(given.get("token"));
    history.replaceState(null, "", assignmentAddress(given.get("assignment")));
  }
  return show();
}

authorizeWith({ token: heldKey, onRefused: () => dropKey("Your key has expired or was revoked.") });
document.body.classList.toggle("launched", isLaunched);
history.scrollRestoration = "manual";
addEventListener("hashchange", ({ oldURL }) => {
  notePlace(new URL(oldURL).hash);
  arrive();
});
document.getElementById("sign-out").addEventListener("click", signOut);
keyEvents.addEventListener("change", ({ detail }) => show(detail));
arrive();
