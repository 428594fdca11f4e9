// Checks answers against those that the engine computed, and reveals what a scene holds back.

const FUNCTIONS = new Map(Object.entries({ ln: Math.log, exp: Math.exp, sqrt: Math.sqrt, tanh: Math.tanh }));

// The value of arithmetic such as 2.6/4, as in the window's answer box; NaN if it has none.
function valueOf(typed) {
  const plain = typed.toLowerCase().replaceAll("−", "-").replaceAll("×", "*").replaceAll("**", "^");
  const tokens = plain.match(/(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[a-z]+|\S/g) ?? [];
  const takes = (token) => tokens[0] === token && tokens.shift();

  function sum() {
    for (let value = product(); ; ) {
      if (takes("+")) value += product();
      else if (takes("-")) value -= product();
      else return value;
    }
  }
  function product() {
    for (let value = power(); ; ) {
      if (takes("*")) value *= power();
      else if (takes("/")) value /= power();
      else return value;
    }
  }
  function power() {
    if (takes("-")) return -power();
    if (takes("+")) return power();
    const base = atom();
    return takes("^") ? base ** power() : base;
  }
  function atom() {
    const apply = FUNCTIONS.has(tokens[0]) && tokens[1] === "(" ? FUNCTIONS.get(tokens.shift()) : Number;
    if (!takes("(")) return Number(tokens.shift());
    const value = sum();
    return takes(")") ? apply(value) : NaN;
  }

  const value = sum();
  return tokens.length || !Number.isFinite(value) ? NaN : value;
}

function reveal(section) {
  section.querySelectorAll("[data-value]").forEach((each) => (each.textContent = each.dataset.value));
  const whole = section.querySelector("template");
  if (!whole) return;
  section.querySelector("figure").replaceWith(whole.content);
  whole.remove();
  section.querySelectorAll("figure[data-run]").forEach(addPlayer);
}

for (const section of document.querySelectorAll("section:has(details)")) {
  const working = section.querySelector("details");
  const [box, output] = ["input", "output"].map((tag) => section.querySelector(`.question ${tag}`));
  working.ontoggle = () => reveal(section);

  const judge = (control, isRight, given) => {
    output.value = isRight ? "✓ Right" : `✗ Not ${given}`;
    output.className = isRight ? "right" : "wrong";
    control.classList.toggle("right", isRight);
    control.classList.toggle("wrong", !isRight);
    working.open ||= isRight;
  };

  for (const choice of section.querySelectorAll(".choice")) {
    choice.onclick = () => judge(choice, choice.dataset.right === "1", choice.textContent[0]);
  }
  if (box) {
    const check = (section.querySelector(".check").onclick = () => {
      const given = valueOf(box.value);
      const error = Math.abs(given - box.dataset.answer);
      judge(box, error <= Number(box.dataset.within) + 1e-7, Number(given.toPrecision(4)));
      if (Number.isNaN(given)) output.value = "Type a number, like 0.25 or 2.6/4";
    });
    box.addEventListener("keydown", (event) => event.key === "Enter" && check());
  }
}
