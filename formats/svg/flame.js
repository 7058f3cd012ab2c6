// Redraws a flame graph from the tree in its metadata, to zoom, search and explain frames.
// Names only ever become text nodes.
"use strict";

// In pixels. write.c has the same.
const MARGIN = 16, TOP = 84, ROW = 19, NARROWEST = 2, CHARACTER_WIDTH = 6.65;
const WIDEST_STRIP = 24;
const SVG = "http://www.w3.org/2000/svg", HTML = "http://www.w3.org/1999/xhtml";

const page = document.documentElement;
const frames = document.getElementById("frames");
const data = document.getElementById("nodes");
const labels = document.getElementById("labels").textContent.split("\n").map((line) => line.split("\t"));
const count = Number(data.dataset.count);

// Nodes come depth first, each as five numbers. An empty number is 0.
function readColumns(text) {
    const kinds = [Uint32Array, Uint32Array, Uint8Array, Float64Array, Float64Array];
    const columns = kinds.map((Kind) => new Kind(count));
    for (let node = 0, at = 0; node < count; node++) {
        for (let column = 0; column < columns.length; column++) {
            let value = 0;
            for (let code; (code = text.charCodeAt(at++)) >= 48; ) value = value * 10 + (code - 48);
            columns[column][node] = value;
        }
    }
    return columns;
}

const [depths, labelOf, paints, weights, baseWeights] = readColumns(data.textContent);
const total = weights[0], baseTotal = baseWeights[0];
const widthOf = (node) => weights[node] || (baseWeights[node] / baseTotal) * total;

// Where each node starts, in weight, and the first node after its descendants.
function layOut() {
    const lefts = new Float64Array(count), ends = new Uint32Array(count).fill(count);
    const nextLeft = [0], open = [];
    for (let node = 0; node < count; node++) {
        const depth = depths[node];
        while (open.length > depth) ends[open.pop()] = node;
        open.push(node);
        lefts[node] = nextLeft[depth + 1] = nextLeft[depth];
        nextLeft[depth] += widthOf(node);
    }
    return [lefts, ends, nextLeft[0]];
}

const [lefts, ends, fullWidth] = layOut();
const whole = { left: 0, right: fullWidth, depth: 0 };
const matchesBefore = new Uint32Array(count + 1);
const runOf = new WeakMap();
let view = whole;

function add(parent, space, name, attributes, text = "") {
    const element = document.createElementNS(space, name);
    for (const key in attributes) element.setAttribute(key, attributes[key]);
    element.textContent = text;
    return parent.appendChild(element);
}

const bar = add(page, SVG, "foreignObject", { y: 12, width: 480, height: 36 });
const controls = add(bar, HTML, "div", { id: "controls" });
const matched = add(controls, HTML, "span", { id: "matched" });
const query = add(controls, HTML, "input", { id: "search", placeholder: "Search", "aria-label": "Search" });
const reset = add(controls, HTML, "button", { id: "reset" }, "Reset zoom");
const overlay = add(page, SVG, "foreignObject", { id: "overlay", width: "100%", height: "100%" });
const tooltip = add(overlay, HTML, "div", { id: "tooltip" });

const percent = (part, all) => `${((100 * part) / all).toFixed(2)}%`;

function fit(name, room) {
    const characters = Array.from(name);
    return characters.length > room ? characters.slice(0, room - 1).join("") + "…" : name;
}

// A run is one frame, or neighbours that are each too narrow to draw.
function runFrom(first, scale) {
    const run = { first, last: first, depth: depths[first], left: lefts[first] };
    run.isNarrow = widthOf(first) * scale < NARROWEST;
    for (let next = ends[first]; run.isNarrow && depths[next] === run.depth; next = ends[next]) {
        if (widthOf(next) * scale >= NARROWEST || (lefts[next] - run.left) * scale > WIDEST_STRIP) break;
        run.last = next;
    }
    run.right = lefts[run.last] + widthOf(run.last);
    return run;
}

function drawRun(run, scale, into) {
    const left = Math.max(run.left, view.left), node = run.first;
    const x = MARGIN + (left - view.left) * scale, y = TOP + run.depth * ROW;
    const width = (Math.min(run.right, view.right) - left) * scale;
    const isMatch = matchesBefore[run.isNarrow ? ends[run.last] : node + 1] > matchesBefore[node];
    if (width < NARROWEST && !isMatch) return;
    let look = run.isNarrow ? "narrow" : `p${paints[node]} v${labelOf[node] % 3}`;
    if (run.depth < view.depth) look += " caller";
    if (isMatch) look += " match";
    const box = { class: look, x, y, width: Math.max(width - 1, 1), height: ROW - 1, rx: 2 };
    runOf.set(add(into, SVG, "rect", box), run);
    const room = Math.floor((width - 8) / CHARACTER_WIDTH);
    if (room < 3 || run.isNarrow) return;
    add(into, SVG, "text", { x: x + 4, y: y + 13 }, fit(labels[labelOf[node]][0], room));
}

function draw() {
    const width = Math.max(window.innerWidth - MARGIN, 600);
    const scale = (width - 2 * MARGIN) / (view.right - view.left);
    const drawn = document.createDocumentFragment();
    let deepest = 0;
    for (let node = 0; node < count; ) {
        const overlap = Math.min(lefts[node] + widthOf(node), view.right) - Math.max(lefts[node], view.left);
        if (overlap * scale < 1e-9) {
            node = ends[node];
            continue;
        }
        const run = runFrom(node, scale);
        drawRun(run, scale, drawn);
        deepest = Math.max(deepest, run.depth);
        node = run.isNarrow ? ends[run.last] : node + 1;
    }
    frames.replaceChildren(drawn);
    page.removeAttribute("viewBox");
    page.setAttribute("width", width);
    page.setAttribute("height", Math.max(TOP + (deepest + 6) * ROW, window.innerHeight - MARGIN));
    bar.setAttribute("x", width - MARGIN - 480);
    reset.disabled = view === whole;
}

function zoom(run) {
    view = run;
    tooltip.textContent = "";
    draw();
}

// The query counts as plain text and, if it is one, as a regular expression.
function matcherOf(text) {
    const contains = (name) => name.toLowerCase().includes(text.toLowerCase());
    try {
        const pattern = new RegExp(text, "i");
        return (name) => contains(name) || pattern.test(name);
    } catch {
        return contains;
    }
}

function search() {
    const matches = matcherOf(query.value);
    const hits = labels.map(([name]) => query.value !== "" && matches(name));
    let weight = 0, vanished = 0;
    for (let node = 0, countedUntil = 0; node < count; node++) {
        const isHit = depths[node] > 0 && hits[labelOf[node]];
        matchesBefore[node + 1] = matchesBefore[node] + (isHit ? 1 : 0);
        if (!isHit || node < countedUntil) continue;
        countedUntil = ends[node];
        weight += weights[node];
        vanished += weights[node] ? 0 : baseWeights[node];
    }
    const rest = vanished ? `, ${percent(vanished, baseTotal)} vanished` : "";
    matched.textContent = query.value ? `${percent(weight, total)} matched${rest}` : "";
    draw();
}

function describe(run) {
    if (run.first !== run.last) return `Narrow frames\n${percent(run.right - run.left, total)}. Click to zoom.`;
    const node = run.first, [name, place] = labels[labelOf[node]];
    let own = weights[node];
    for (let child = node + 1; child < ends[node]; child = ends[child]) own -= weights[child];
    const amount = (weights[node] / 10 ** data.dataset.decimals).toLocaleString("en", { maximumFractionDigits: 9 });
    const unit = amount === "1" ? data.dataset.unit.replace(/s$/, "") : data.dataset.unit;
    const share = `${percent(weights[node], total)} (${amount} ${unit})`;
    const lines = [name, place, `${share}; ${percent(own, total)} ends here`];
    if (data.dataset.amounts) {
        const [whole, baseWhole, decimals, name] = data.dataset.amounts.split(" ");
        const now = (whole * weights[node]) / total, before = (baseWhole * baseWeights[node]) / baseTotal;
        const text = (value) => `${value.toFixed(decimals)} ${name}`;
        lines.push(baseTotal ? `${text(now)}, was ${text(before)}: ${now > before ? "+" : ""}${text(now - before)}` : text(now));
    } else if (baseTotal) {
        const points = 100 * (weights[node] / total - baseWeights[node] / baseTotal);
        lines.push(`was ${percent(baseWeights[node], baseTotal)}: ${points > 0 ? "+" : ""}${points.toFixed(2)} points`);
    }
    return lines.filter(Boolean).join("\n");
}

page.addEventListener("mousemove", (event) => {
    const run = runOf.get(event.target);
    tooltip.textContent = run ? describe(run) : "";
    const furthest = page.width.baseVal.value - tooltip.offsetWidth - 4;
    tooltip.style.left = `${Math.max(0, Math.min(event.pageX + 12, furthest))}px`;
    tooltip.style.top = `${event.pageY + 16}px`;
});
frames.addEventListener("click", (event) => {
    const run = runOf.get(event.target);
    zoom(run.first === 0 ? whole : run);
});
reset.addEventListener("click", () => zoom(whole));
query.addEventListener("input", search);
window.addEventListener("scroll", () => bar.setAttribute("y", window.scrollY + 12));
window.addEventListener("resize", draw);
window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
        query.value = "";
        view = whole;
        search();
    } else if (event.key === "/" && event.target !== query) {
        event.preventDefault();
        query.focus();
    }
});
draw();
