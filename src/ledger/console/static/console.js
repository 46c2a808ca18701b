"use strict";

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

  function slide() {
    isNow = slider.value === slider.max;
    field.value = new Date(slider.value * 1000).toISOString().slice(0, 19);
    slider.setAttribute("aria-valuetext", isNow ? "Now" : `${field.value.replace("T", " ")} UTC`);
    htmx.trigger(form, "travel");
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
    htmx.trigger(form, "travel");
  });
  form.addEventListener("htmx:configRequest", ({ detail }) => {
    if (isNow) delete detail.parameters.as_of;
    else detail.parameters.as_of = `${new Date(field.valueAsNumber).toISOString().slice(0, 19)}Z`;
  });
}

// A list holds still while someone is reading it.
document.addEventListener("htmx:beforeRequest", (event) => {
  const list = event.detail.elt;
  if (list.matches("[data-polls]") && list.querySelector("[open], :focus-visible")) {
    event.preventDefault();
  }
});

for (const name of ["htmx:sendError", "htmx:responseError", "htmx:beforeOnLoad"]) {
  document.addEventListener(name, () => {
    document.getElementById("trouble").hidden = name === "htmx:beforeOnLoad";
  });
}

fillKey();
addEventListener("hashchange", fillKey);
document.querySelectorAll("#time").forEach(connectTimeControl);

// On a narrow screen the menu scrolls sideways.
const section = document.querySelector("#menu [aria-current]");
section?.parentElement.scrollTo({ left: section.offsetLeft - 120 });
