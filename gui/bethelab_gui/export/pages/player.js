// Plays the pictures that the engine computed. A recording is gzipped JSON: see figures.py.
"use strict";

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

async function addPlayer(figure) {
  const { rate, pool, shots } = await unpacked(figure.dataset.run);
  const find = (selector) => figure.querySelector(selector);
  const [play, slider, panels] = [find(".play"), find("input"), figure.querySelectorAll("svg")];
  const flock = document.createElementNS(panels[0].namespaceURI, "g");
  const markup = (indices) => indices.map((index) => pool[index]).join("");
  const last = shots.length - 1;
  let at = Number(slider.value);
  let timer;

  function show(index) {
    slider.value = at = index;
    find("output").value = shots[at].caption;
    panels.forEach((panel, number) => (panel.innerHTML = markup(shots[at].panels[number])));
  }

  function pause() {
    clearTimeout(timer);
    flock.remove();
    play.setAttribute("aria-label", "Play");
  }

  // One tick of the flight to the next picture, and when that is over, the picture.
  function advance(goesOn, tick = 0) {
    const { flight, stay } = shots[at + 1];
    if (tick < flight.length) {
      flock.innerHTML = markup(flight[tick]);
      panels[0].append(flock);
      timer = setTimeout(advance, 1000 / rate, goesOn, tick + 1);
      return;
    }
    show(at + 1);
    if (goesOn && at < last) timer = setTimeout(advance, (1000 * stay) / rate, true);
    else pause();
  }

  function goTo(index) {
    pause();
    show(Math.max(index, 0));
  }

  play.onclick = () => {
    if (play.getAttribute("aria-label") === "Pause") return pause();
    goTo(at === last ? 0 : at);
    play.setAttribute("aria-label", "Pause");
    advance(true);
  };
  find(".step").onclick = () => {
    goTo(at);
    if (at < last) advance(false);
  };
  find(".back").onclick = () => goTo(at - 1);
  slider.oninput = () => goTo(Number(slider.value));
  find("output").value = figure.dataset.caption;
  find(".transport").hidden = last === 0;
}

document.querySelectorAll("figure[data-run]").forEach(addPlayer);
