"use strict";

const readJson = (script) => JSON.parse(script.textContent);
const { config, currency } = readJson(document.getElementById("shared"));

async function drawChart(figure, datasets) {
  const spec = readJson(figure.querySelector(".spec"));
  spec.datasets = { ...spec.datasets, ...datasets };
  const { view } = await vegaEmbed(figure.querySelector(".chart"), spec, {
    config,
    mode: "vega-lite",
    renderer: "svg",
    actions: false,
    // Interpret expressions, because the page's content security policy forbids eval.
    ast: true,
    formatLocale: {
      decimal: ".",
      thousands: ",",
      grouping: [3],
      currency: [currency, ""],
      minus: "-",
    },
  });
  // A forced dark theme darkens CSS backgrounds but not SVG shapes or text, so draw a background.
  const background = '<rect width="100%" height="100%" fill="white"/>';
  figure.querySelector(".chart svg").insertAdjacentHTML("afterbegin", background);
  return view;
}

const formatCount = (value) => Math.round(Math.abs(value)).toLocaleString("en-US");
const formatMoney = (value) => (Math.round(value) < 0 ? "-" : "") + currency + formatCount(value);
const formatDecimal = (value, minDigits, maxDigits) =>
  value.toLocaleString("en-US", {
    minimumFractionDigits: minDigits,
    maximumFractionDigits: maxDigits,
  });

// Parse an amount such as 1.50, 1,50, $1,500, 1.500,00, 5 000 or 5k. Return NaN for other text.
function parseAmount(inputText) {
  const text = inputText.replace(currency.trim(), "").replace(/[\s'\p{Sc}]/gu, "").toLowerCase();
  const [, digits = "", unit] = text.match(/^([\d.,]+)([km]?)$/) ?? [];
  let normalized = digits.replace(",", ".");
  if (/^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$/.test(digits)) {
    normalized = digits.replaceAll(",", "");
  } else if (/^[1-9]\d{0,2}(\.\d{3})+(,\d*|\.\d{3})$/.test(digits)) {
    normalized = digits.replaceAll(".", "").replace(",", ".");
  }
  const value = Number(normalized + { "": "", k: "e3", m: "e6" }[unit]);
  return value < 1e15 ? value : NaN;
}

// Return the error message for the element `input`, or an empty string if it is valid.
function getValidationError(input) {
  const inputText = input.value.trim();
  if (!inputText) return input.name === "cost" ? "Type the cost of one contact, such as 0.85." : "";
  if (!Number.isNaN(parseAmount(inputText))) return "";
  if (/^\D*[-\u2212].*\d/.test(inputText)) return `The ${input.name} cannot be negative.`;
  const example = input.name === "cost" ? "0.85" : "5,000 or 5k";
  return `The ${input.name} is not a number. Type it like ${example}.`;
}

// Return the curve of `data`, with every cost scaled so that the mean per contact is `meanCost`.
function rescaleCosts(data, meanCost) {
  return data.curve.map(([contacts, originalCost, expected, displayed]) => {
    const cost = data.cost > 0 ? (originalCost * meanCost) / data.cost : contacts * meanCost;
    return { contacts, cost, expected: data.alpha * expected - cost, profit: displayed - cost };
  });
}

// Return the last point of `curve` at which the non-decreasing field `key` is at most `limit`.
function interpolateAtLimit(curve, key, limit) {
  const nextIndex = curve.findIndex((point) => point[key] > limit);
  if (nextIndex < 0) return curve.at(-1);
  const [before, after] = [curve[nextIndex - 1], curve[nextIndex]];
  const fraction = (limit - before[key]) / (after[key] - before[key]);
  const interpolateField = (name) => [name, before[name] + fraction * (after[name] - before[name])];
  return Object.fromEntries(Object.keys(before).map(interpolateField));
}

// Return the best point within the limits, by expected profit even if the curve displays actuals.
function choosePoint(data, curve, meanCost, budget) {
  const optimum = curve.reduce((best, point) => (point.expected > best.expected ? point : best));
  let targetContacts = optimum.contacts;
  if (data.breakEvenCost !== null) {
    targetContacts = meanCost < data.breakEvenCost ? curve.at(-1).contacts : 0;
  }
  if (meanCost === data.cost) targetContacts = data.profitableContacts ?? targetContacts;
  const budgetPoint = interpolateAtLimit(curve, "cost", budget ?? Infinity);
  const affordableContacts = Math.floor(budgetPoint.contacts + 1e-4);
  const contacts = Math.min(targetContacts, affordableContacts, data.maxContacts ?? Infinity);
  return interpolateAtLimit(curve, "contacts", contacts);
}

async function initializeCalculator(figure) {
  const data = readJson(figure.querySelector(".plan"));
  const [cost, budget] = figure.querySelectorAll("input");
  const statusLine = figure.querySelector(".reading");

  function recalculateOutputs() {
    const meanCost = parseAmount(cost.value);
    const limit = budget.value.trim() ? parseAmount(budget.value) : null;
    const curve = rescaleCosts(data, meanCost);
    let { point, labels } = data.initial;
    if (meanCost !== data.cost || limit !== data.budget) {
      point = choosePoint(data, curve, meanCost, limit);
      labels = [formatCount(point.contacts), formatMoney(point.cost), formatMoney(point.profit)];
    }
    const budgetText =
      limit === null ? "no limit on the budget" : `a budget of ${formatMoney(limit)}`;
    const costText = currency + formatDecimal(meanCost, 2, 4);
    statusLine.textContent = `At ${costText} a contact, with ${budgetText}:`;
    figure.querySelectorAll("output").forEach((output, index) => (output.value = labels[index]));
    return { curve, pick: [{ ...point }] };
  }
  function resetInputs() {
    cost.value = formatDecimal(data.cost, 2, 20);
    budget.value = data.budget === null ? "" : formatDecimal(data.budget, 0, 20);
  }

  resetInputs();
  const view = await drawChart(figure, recalculateOutputs());
  function handleInput() {
    const errors = [cost, budget].map(getValidationError);
    [cost, budget].forEach((input, index) => {
      input.setAttribute("aria-invalid", errors[index] !== "");
    });
    if (figure.classList.toggle("is-unread", errors.some(Boolean))) {
      statusLine.textContent = errors.join(" ").trim();
      return;
    }
    const { curve, pick } = recalculateOutputs();
    view.data("curve", curve).data("pick", pick).resize().runAsync();
  }
  figure.addEventListener("input", handleInput);
  figure.querySelector("button").addEventListener("click", () => {
    resetInputs();
    handleInput();
  });
}

Promise.all(
  [...document.querySelectorAll("figure")].map((figure) =>
    figure.matches(".control") ? initializeCalculator(figure) : drawChart(figure),
  ),
).then(() => (document.body.dataset.drawn = "true"));
