// Checks answers against those that the engine computed, and reveals what a scene holds back.

const FUNCTIONS = new Map(Object.entries({ ln: Math.log, exp: Math.exp, sqrt: Math.sqrt, tanh: Math.tanh }));

// The value of arithmetic such as 2.6/4, as in the window's answer box; NaN if it has none.
function valueOf(typed) {
  const signs = { "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "**": "^" };
  const plain = typed.toLowerCase().replace(/[−–×·÷]|\*\*/g, (sign) => signs[sign]);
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

function reveal(passage) {
  passage.querySelectorAll("[data-value]").forEach((each) => (each.textContent = each.dataset.value));
  const whole = passage.querySelector("template");
  if (!whole) return;
  passage.querySelector("figure").replaceWith(whole.content);
  whole.remove();
  passage.querySelectorAll("figure[data-run]").forEach(addPlayer);
}

for (const passage of document.querySelectorAll(".passage:has(details)")) {
  const working = passage.querySelector("details");
  const [box, output] = ["input", "output"].map((tag) => passage.querySelector(`.question ${tag}`));
  const hints = [...passage.querySelectorAll(".hint")];
  const isNear = (given, value) => Math.abs(given - value) <= Number(box?.dataset.within ?? 0) + 1e-7;
  working.ontoggle = () => reveal(passage);

  // `given` is a number or the index of a choice, and `shown` is what to call it.
  const judge = (control, isRight, given, shown) => {
    output.value = isRight ? "✓ Right" : `✗ Not ${shown}`;
    output.className = isRight ? "right" : "wrong";
    control.classList.toggle("right", isRight);
    control.classList.toggle("wrong", !isRight);
    working.open ||= isRight;
    const fitting = hints.find(({ dataset }) => !dataset.mistake || isNear(given, dataset.mistake));
    hints.forEach((hint) => (hint.hidden = isRight || Number.isNaN(given) || hint !== fitting));
  };

  passage.querySelectorAll(".choice").forEach((choice, index) => {
    choice.onclick = () => judge(choice, choice.dataset.right === "1", index, choice.textContent[0]);
  });
  if (box) {
    const check = (passage.querySelector(".check").onclick = () => {
      const given = valueOf(box.value);
      judge(box, isNear(given, box.dataset.answer), given, Number(given.toPrecision(4)));
      if (Number.isNaN(given)) output.value = "Type a number, like 0.25 or 2.6/4";
    });
    box.addEventListener("keydown", (event) => event.key === "Enter" && check());
  }
}
