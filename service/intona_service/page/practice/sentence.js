// One sentence: hear the model, record, and see how it went.

import { chooseButton } from "../choosing.js";
import { fill, h } from "../dom.js";
import { say } from "../phrases.js";
import { createPlayer } from "../player.js";
import { liveLevel, startRecording } from "../recorder.js";
import { soundAt } from "../sounds.js";
import { action, button, icon, notice, waiting } from "../widgets.js";
import { attemptsPanel } from "./attempts.js";
import { explain, explainedFaults, language } from "./language.js";
import { linkWith } from "./link.js";
import { standing, teacherComment, titleOf } from "./standing.js";

const isFramed = window.top !== window;

function newWindowOffer() {
  const attributes = { class: "button primary", href: location.href, target: "_blank", rel: "noopener" };
  return notice("caution", h("p", {}, say("noMicrophoneHere")), h("a", attributes, say("newWindow")));
}

function save({ path, file }, signal) {
  const href = URL.createObjectURL(file);
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  h("a", { href, download: path }).click();
}

function delivery(outbox, signal) {
  if (outbox.state === "sending") return waiting(say("sending"));
  if (outbox.state === "sent") return waiting(say("analysing"));
  const choices = h(
    "div",
    { class: "row" },
    outbox.state === "refused" && button(say("sendAgain"), outbox.send, { class: "small" }),
    button(say("save"), () => save(outbox.recording(), signal), { class: "small", "data-key": "save" }),
    button(say("discard"), outbox.discard, { class: "small", "data-key": "discard" }),
  );
  if (outbox.state === "waiting") return notice("caution", h("p", {}, say("willRetry")), choices);
  return notice("fault", h("p", {}, explain(outbox.problem)), h("p", {}, say("kept")), choices);
}

function listenButton(work, sentence, { faults, signal }) {
  const freshLink = () => work.refresh().then(() => sentence().audio[0]);
  const model = soundAt(sentence().audio[0], freshLink, signal);
  const player = createPlayer({ model }, { onMove: label, signal });
  const toggle = () => (isPlaying ? player.stop() : player.play([{ who: "model" }]).catch(faults.show));
  const element = button("", toggle);
  let isPlaying;
  function label(part) {
    if (Boolean(part) === isPlaying) return;
    isPlaying = Boolean(part);
    fill(element, icon(isPlaying ? "stop" : "play"), say(isPlaying ? "stop" : "listen"));
  }
  label(null);
  model().catch(faults.show);
  return { element, audio: player.element };
}

function steps(sentences, label) {
  const index = sentences.findIndex((each) => each.label === label);
  const following = sentences[index + 1];
  const next = following && linkWith({ sentence: following.label });
  return h(
    "div",
    { class: "steps" },
    h("a", { href: linkWith({ sentence: null }) }, icon("back"), say("sentences")),
    h("small", {}, say("position", { number: index + 1, total: sentences.length })),
    next && h("a", { href: next, class: "next" }, say("next"), icon("back")),
  );
}

export function sentenceView(work, first, signal) {
  const { label } = first;
  // The teacher may take the sentence out while it is shown.
  const sentence = () => work.sentences().find((each) => each.label === label) ?? first;
  const outbox = work.outbox(label);
  const faults = explainedFaults();
  const attempts = attemptsPanel(work, sentence, { faults, signal });
  const listen = listenButton(work, sentence, { faults, signal });
  const [about, news, live] = [h("div", { class: "stack tight" }), h("div", { class: "stack" }), h("div")];
  const recordLabel = h("span", { class: "with-icon" });
  const record = action(recordLabel, toggleRecording, { faults });
  const cancel = button(say("cancel"), () => recording.cancel());
  const fileChoice = h(
    "div",
    {},
    chooseButton(say("chooseFile"), ([file]) => send(file), { class: "quiet small" }),
  );
  const limit = work.assignment.max_audio_seconds;
  let recording = null;
  let wasCut = false;
  let lacksMicrophone = isFramed && document.featurePolicy?.allowsFeature("microphone") === false;

  function send(attempt) {
    faults.clear();
    wasCut = attempt.wasCut;
    outbox.take(attempt, language()).catch(faults.show);
  }

  async function toggleRecording() {
    if (recording) return recording.stop();
    try {
      recording = await startRecording(signal, limit);
    } catch (error) {
      if (!isFramed || signal.aborted) throw error;
      lacksMicrophone = true;
      return draw();
    }
    lacksMicrophone = false;
    fill(live, liveLevel(recording));
    draw();
    scrollTo(0, 0); // to the words that are to be said
    recording.finished.then((attempt) => {
      recording = null;
      if (signal.aborted) return;
      fill(live);
      if (attempt) send(attempt);
      draw();
    });
  }

  function whyNoMore() {
    if (work.isClosed()) return say("fault.past_due");
    return sentence().left === 0 && say("fault.too_many_attempts");
  }

  function draw() {
    const now = sentence();
    const isBusy = Boolean(recording || outbox.state);
    const barred = !isBusy && whyNoMore();
    fill(about, standing(now, work), teacherComment(now.comment));
    fill(
      news,
      outbox.state && delivery(outbox, signal),
      barred ? notice("caution", barred) : lacksMicrophone && newWindowOffer(),
      wasCut && !recording && notice("caution", say("stoppedAtLimit", { seconds: limit })),
    );
    const verb = recording ? "stopAndSend" : now.attempts ? "tryAgain" : "record";
    fill(recordLabel, icon(recording ? "stop" : "microphone"), say(verb));
    record.className = recording ? "danger" : "primary";
    // A second recording would replace one that is not sent yet.
    record.disabled = !recording && Boolean(outbox.state || barred);
    attempts.element.hidden = isBusy;
    fileChoice.hidden = isBusy || Boolean(barred);
    listen.element.hidden = Boolean(recording);
    cancel.hidden = !recording;
    document.body.classList.toggle("on-air", Boolean(recording));
  }

  work.changes.addEventListener("change", draw, { signal });
  work.changes.addEventListener("scored", ({ detail }) => detail === label && attempts.load(), { signal });
  signal.addEventListener("abort", () => document.body.classList.remove("on-air"));
  draw();
  attempts.load();
  return [
    steps(work.sentences(), label),
    h("div", { class: "stack tight" }, h("h1", { tabindex: -1, dir: "auto" }, titleOf(first)), about),
    faults.element,
    news,
    attempts.element,
    fileChoice,
    h("div", { class: "controls" }, live, listen.element, cancel, record, listen.audio),
  ];
}
