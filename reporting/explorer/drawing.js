// Elements and charts. Users' text only ever becomes a text node, so it cannot be read as markup.
const SVG_TAGS = new Set(["svg", "g", "circle", "line", "polyline", "text", "title"]);

function element(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

const isolated = (text) => element("bdi", {}, text);
const note = (...text) => element("p", { class: "note" }, text);
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const markClass = (topic) => (topic.isAside ? "aside" : topic.verdict.mark.replace(" ", "-"));
const bar = (part) => element("span", { class: "bar", style: `width:${100 * (part || 0)}%` });

// Each row is a label, a share, and perhaps a tooltip.
function barTable(title, rows, digits = 1) {
  const most = Math.max(...rows.map((row) => row[1]));
  const lines = rows.map(([label, share, tip]) =>
    element("tr", { title: tip },
      element("th", { scope: "row" }, isolated(label)),
      element("td", {}, bar(share / most)),
      element("td", { class: "figure" }, percent(share, digits))));
  return element("section", {}, element("h3", {}, title), element("table", {}, lines));
}

function lineChart(title, group, shares) {
  const [left, right, top, bottom] = [46, 392, 10, 140];
  const most = Math.max(...shares, 0.001);
  const x = (at) => left + (right - left) * group.places[at];
  const y = (share) => bottom - ((bottom - top) * share) / most;
  const text = (content, attributes) => element("text", { "font-size": 12, ...attributes }, content);
  const ticks = [0, most / 2, most].map((share) => [
    element("line", { x1: left, x2: right, y1: y(share), y2: y(share), stroke: "#ddd" }),
    text(percent(share), { x: left - 5, y: y(share) + 4, "text-anchor": "end" }),
  ]);
  const ends = [group.labels[0].split(" to ")[0], group.labels.at(-1).split(" to ").at(-1)];
  const peak = shares.indexOf(Math.max(...shares));
  const summary = `Highest in ${group.labels[peak]}, at ${percent(shares[peak])}.`;
  const chart = element("svg", { viewBox: "0 0 400 162", role: "img", "aria-label": summary },
    ticks,
    element("polyline", {
      points: shares.map((share, at) => `${x(at)},${y(share)}`).join(" "),
      fill: "none", stroke: data.colours[0], "stroke-width": 2,
    }),
    shares.map((share, at) =>
      element("circle", { cx: x(at), cy: y(share), r: 3.5, fill: data.colours[0] },
        element("title", {}, `${group.labels[at]}: ${percent(share)} of ${count(group.sizes[at], "document")}`))),
    text(ends[0], { x: left, y: 158 }),
    text(ends[1], { x: right, y: 158, "text-anchor": "end" }));
  return element("section", {}, element("h3", {}, title), chart, note(summary));
}

function topicMap() {
  const [width, height] = [1300, 1000];
  const circles = data.topics.map(({ circle: [x, y, r] }) => ({ x: width * x, y: height * y, r: height * r }));
  const link = (a, b, stroke, size) =>
    element("line", { x1: circles[a].x, y1: circles[a].y, x2: circles[b].x, y2: circles[b].y, stroke, "stroke-width": size });
  const links = data.topics.map((own, number) => [
    own.related.slice(0, 2).map((other) => link(number, other, "#ccc", 1.5)),
    link(number, topics.of[number].number, data.colours[0], 8),
  ]);
  const nodes = circles.map(({ x, y, r }, number) => {
    const topic = topics.of[number];
    return element("g", { class: markClass(topic), onclick: () => show({ topic: number }) },
      element("title", {}, `${topic.number}: ${topic.label} (${percent(topic.share)}, ${topic.verdict.words})`),
      element("circle", { cx: x, cy: y, r, "stroke-width": 1.5 }),
      element("text", { x, y, "font-size": Math.min(r, 24) }, String(topic.number)));
  });
  // The largest topics are labelled first, wherever that covers no other label or circle's number.
  const taken = circles.map(({ x, y, r }) => ({ x, y, half: Math.min(r, 16) }));
  const names = topics.all.filter((topic) => !topic.isAside).map((topic) => {
    const text = [...(topic.name ?? topic.label.split(" ").slice(0, topics.all.length > 40 ? 1 : 2).join(" "))].slice(0, 24).join("");
    const { x: centre, y: middle, r } = circles[topic.number];
    const half = 5.8 * text.length;
    const under = Math.min(Math.max(centre, half), width - half);
    const places = [[under, middle + r + 13], [under, middle - r - 13], [centre + r + half + 3, middle], [centre - r - half - 3, middle]];
    const isFree = ([x, y]) => y > 10 && y < height - 10 && x >= half && x <= width - half &&
      taken.every((box) => Math.abs(box.y - y) > 20 || Math.abs(box.x - x) > box.half + half);
    const missesCircles = ([x, y]) =>
      circles.every((each) => Math.hypot(Math.max(Math.abs(each.x - x) - half, 0), Math.max(Math.abs(each.y - y) - 10, 0)) >= each.r);
    const [x, y] = places.filter(isFree).find(missesCircles) ?? places.slice(0, 2).find(isFree) ?? [];
    if (y === undefined) return null;
    taken.push({ x, y, half });
    return element("text", { x, y, class: "name", "font-size": 20 }, text);
  });
  const label = "A map of the topics. The list has the same ones, and each names those most like it.";
  return element("svg", { class: "map", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, links, nodes, names);
}
