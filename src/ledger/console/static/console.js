import { update, urlOf } from "./live.js";

// `ledger demo` puts its key in the fragment, which a browser never sends.
function fillKey() {
  const field = document.getElementById("key");
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!field || !key) return;
  field.value = key;
  history.replaceState(null, "", location.pathname + location.search);
}

// The slider and the field are two handles on one moment. The slider's far end is now.
function connectTimeControl(form) {
  const field = form.querySelector("#as-of");
  const slider = form.querySelector("#slider");
  const keySteps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
  let isNow = false;
  let timer, journey;

  // Only the last move counts.
  function travelSoon() {
    clearTimeout(timer);
    journey?.abort();
    timer = setTimeout(travel, 80);
  }

  async function travel() {
    if (!field.validity.valid) return;
    const url = urlOf(form);
    if (isNow) url.searchParams.delete("as_of");
    else url.searchParams.set("as_of", `${new Date(field.valueAsNumber).toISOString().slice(0, 19)}Z`);
    journey = new AbortController();
    const parts = ["page", "brand", "menu", "time-state", "time-steps"];
    if (await update(parts, url, journey.signal)) history.replaceState(null, "", url);
  }

  function slide() {
    isNow = slider.value === slider.max;
    field.value = new Date(slider.value * 1000).toISOString().slice(0, 19);
    slider.setAttribute("aria-valuetext", isNow ? "Now" : `${field.value.replace("T", " ")} UTC`);
    travelSoon();
  }

  slider.addEventListener("input", slide);
  slider.addEventListener("keydown", (event) => {
    if (!(event.key in keySteps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    slider.valueAsNumber += keySteps[event.key] * Math.ceil((slider.max - slider.min) / 100);
    slide();
  });
  field.addEventListener("change", () => {
    if (!field.validity.valid) return;
    isNow = false;
    slider.value = field.valueAsNumber / 1000;
    slider.setAttribute("aria-valuetext", `${field.value.replace("T", " ")} UTC`);
    travelSoon();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    travelSoon();
  });
}

fillKey();
addEventListener("hashchange", fillKey);
// Back may restore a page from memory, with records that have since been erased.
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.querySelectorAll("#time").forEach(connectTimeControl);

// On a narrow screen the menu scrolls sideways.
const section = document.querySelector("#menu [aria-current]");
section?.parentElement.scrollTo({ left: section.offsetLeft - 120 });
