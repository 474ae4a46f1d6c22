// The list of topics, and beside it the map, one topic, or the results of a search.
const [WORDS_SHOWN, FOUND_SHOWN, PREVIEW_LETTERS] = [15, 20, 420];
const byId = (id) => document.getElementById(id);
const say = (message) => (byId("status").textContent = message);
let topics;
let view = {};
let searchable;

function show(next) {
  view = next;
  say("");
  render();
  byId("view").scrollTop = 0;
  if (next.query !== undefined) return;
  byId("view").focus({ preventScroll: true });
  byId("view").scrollIntoView({ block: "start" });
}

function render() {
  const focused = document.activeElement.id;
  topics = currentTopics();
  const open = topics.of[view.topic];
  const kept = topics.all.filter((topic) => !topic.isAside);
  const aside = sum(topics.all.filter((topic) => topic.isAside).map((topic) => topic.share));
  const recurring = kept.filter((topic) => topic.verdict.mark === "yes").length;
  byId("summary").textContent = `${data.title}. Of ${count(kept.length, "topic")}, ${recurring} ` +
    `${recurring === 1 ? "is" : "are"} known to recur.${aside ? ` ${percent(aside)} of the text is set aside.` : ""}`;
  byId("undo").disabled = !earlierEdits.length;
  byId("list").replaceChildren(...topics.all.map((topic) => listItem(topic, topic === open)));
  const parts = open ? topicView(open) : view.query ? searchView(view.query) : overview();
  byId("view").replaceChildren(...parts.flat().filter(Boolean));
  if (focused) (byId(focused) ?? byId("view")).focus({ preventScroll: true });
}

// Tab enters the list once, and the arrow keys move within it.
function listItem(topic, isOpen) {
  const largest = Math.max(...topics.all.map((each) => each.share));
  const isStop = view.topic === undefined ? topic === topics.all[0] : isOpen;
  return element("li", { class: topic.isAside && "aside" },
    element("button", {
      id: `topic-${topic.number}`, tabindex: isStop ? 0 : -1, "aria-current": isOpen && "true",
      onclick: () => show({ topic: topic.number }),
    },
      element("span", { class: "number" }, String(topic.number)),
      element(topic.name ? "strong" : "span", {}, isolated(topic.label)),
      element("span", { class: "figure" }, percent(topic.share)),
      bar(topic.share / largest),
      element("span", { class: `tag ${markClass(topic)}` }, topic.isAside ? "set aside" : topic.verdict.words)));
}

function chip(topic, more = "", colour) {
  const attributes = { class: "chip", style: colour && `background:${colour}55`, onclick: () => show({ topic: topic.number }) };
  return element("button", attributes, `${topic.number}: `, isolated(topic.label), more);
}

function sampleNote() {
  const held = data.documents.length;
  if (!held) return note("This page holds no documents.");
  const which = held < data.numDocuments
    ? `This page holds ${held.toLocaleString("en")} of the ${count(data.numDocuments, "document")}: each topic's best, and a random sample.`
    : `This page holds all ${count(held, "document")}.`;
  return note(which, " Of a long one it has some passages, with […] between them.");
}

function overview() {
  return [
    element("h2", {}, "All topics"),
    note("A circle's area is the topic's share of the text. Topics with like words and documents lie near each other, and ",
      "lines join each to the two most like it. A filled circle recurs: another fit should find it again. Open a topic to read, name, merge or drop it."),
    topicMap(),
    sampleNote(),
  ];
}

// Pairs of a topic as it now stands and its total, largest first, from pairs in the model's numbers.
function regrouped(pairs) {
  const totals = new Map();
  for (const [number, value] of pairs) totals.set(topics.of[number], (totals.get(topics.of[number]) ?? 0) + value);
  return [...totals].sort((a, b) => b[1] - a[1]);
}

function wordTables(topic) {
  const words = new Map();
  for (const member of topic.members) {
    const own = data.topics[member];
    for (const [word, chance, overall] of own.words) {
      const earlier = words.get(word)?.chance ?? 0;
      words.set(word, { word, overall, chance: earlier + (chance * own.share) / (topic.share || 1) });
    }
  }
  const table = (title, score) =>
    barTable(title, [...words.values()].sort((a, b) => score(b) - score(a)).slice(0, WORDS_SHOWN).map((each) => [each.word, each.chance]), 2);
  return element("div", { class: "columns" },
    table("Distinctive words", (each) => each.chance / Math.sqrt(each.overall)),
    table("Likeliest words", (each) => each.chance));
}

function tools(topic) {
  const form = (act, ...children) =>
    element("form", { class: "row", onsubmit: (event) => (event.preventDefault(), act()) }, children);
  const name = element("input", { id: "name", dir: "auto", value: edits.names[topic.number], placeholder: topic.name ?? "Name this topic", "aria-label": "Name", maxlength: data.longestName });
  const others = [...new Set([...relatedTo(topic), ...topics.all])].filter((each) => each !== topic && !each.isAside);
  const partner = element("select", { id: "partner", "aria-label": "Topic to merge with" },
    others.map((each) => element("option", { value: each.number }, `${each.number}: ${each.label}`)));
  return element("div", { class: "row tools" },
    form(() => rename(topic, name.value), name, element("button", { id: "rename" }, "Save name")),
    !topic.isAside && others.length > 0 &&
      form(() => merge(topic, topics.of[partner.value]), partner, element("button", { id: "merge" }, "Merge")),
    topic.members.length > 1 && element("button", { id: "split", onclick: () => split(topic) }, "Split again"),
    element("button", { id: "drop", onclick: () => toggleAside(topic) }, topic.isAside ? "Restore" : "Set aside"));
}

function relatedTo(topic) {
  const found = topic.members.flatMap((member) => data.topics[member].related.map((other) => topics.of[other]));
  return [...new Set(found)].filter((each) => each !== topic);
}

function topicView(topic) {
  const { words, stability, fate } = topic.verdict;
  const isMerged = topic.members.length > 1;
  const charts = data.groups.map((group) => {
    const shares = group.labels.map((_, at) => sum(topic.members.map((member) => group.means[member][at])) / 1e4);
    const title = ["Share by ", isolated(group.name)];
    const rows = group.labels.map((label, at) => [label, shares[at], count(group.sizes[at], "document")]);
    return group.places ? lineChart(title, group, shares) : barTable(title, rows);
  });
  const ranks = [...data.best[0].keys()];
  const best = [...new Set(ranks.flatMap((rank) => topic.members.map((member) => data.best[member][rank])))];
  const related = relatedTo(topic);
  return [
    element("h2", {}, `${topic.number}: `, isolated(topic.label)),
    note(`${percent(topic.share)} of the text. `, topic.isAside && "Set aside. ",
      isMerged && `Merged from topics ${topic.members.join(", ")}, whose words are mixed roughly here. `,
      words !== "merged" && `Verdict: ${words}${stability == null ? "" : `, with a stability of ${stability}`}${fate ? `; it ${fate}` : ""}.`),
    tools(topic),
    related.length > 0 && element("div", { class: "row" }, element("span", { class: "note" }, "Most like it:"), related.map((each) => chip(each))),
    wordTables(topic),
    charts.length > 0 && [
      element("div", { class: "columns" }, charts),
      note("These are plain means over the documents. For adjusted differences with intervals, use tz.effects."),
    ],
    best.length > 0 && element("h3", {}, "Best documents"),
    best.map((at) => documentCard(data.documents[at], topic, (sentence) => topics.of[sentence[1]] === topic)),
    sampleNote(),
  ];
}

// It opens where the most text `matters`, and the topic `first` has the first colour.
function documentCard([id, shares, sentences], first, matters) {
  const main = regrouped(shares).filter(([topic, share]) => topic === first || share >= 0.05).slice(0, 6);
  const order = [...new Set([first, ...main.map(([topic]) => topic)].filter(Boolean))];
  const colour = (topic) => data.colours[order.indexOf(topic)] ?? "#999999";
  const coloured = (sentence) => {
    if (!sentence) return "[…] ";
    const [text, number, sureness] = sentence;
    const topic = topics.of[number];
    if (!topic || topic.isAside) return `${text} `;
    const style = `background:${colour(topic)}${Math.round(20 + 0.6 * sureness).toString(16)}`;
    const title = `${sureness}% topic ${topic.number}: ${topic.label}`;
    return [element("span", { style, title }, text), element("sub", {}, String(topic.number)), " "];
  };
  const weights = sentences.map((each) => (each && matters(each) ? Math.min(each[0].length, PREVIEW_LETTERS / 3) : 0));
  const runs = weights.map((own, at) => own && sum(weights.slice(at, at + 3)));
  const start = Math.max(runs.indexOf(Math.max(...runs)), 0);
  let [end, letters] = [start, 0];
  while (end < sentences.length && letters < PREVIEW_LETTERS) letters += sentences[end++]?.[0].length ?? 0;
  const text = element("p", { class: "text", dir: "auto" });
  const fill = (isWhole) => text.replaceChildren(...(isWhole ? sentences : [...(start ? [null] : []), ...sentences.slice(start, end)]).map(coloured).flat());
  const more = element("button", { class: "chip", "aria-expanded": "false", onclick: () => {
    const isWhole = more.ariaExpanded === "false";
    [more.ariaExpanded, more.textContent] = [String(isWhole), isWhole ? "Show less" : "Show more"];
    fill(isWhole);
  } }, "Show more");
  fill(false);
  return element("article", {},
    element("div", { class: "row" }, element("strong", {}, isolated(id)), main.map(([topic, share]) => chip(topic, ` ${percent(share, 0)}`, colour(topic)))),
    text,
    (start > 0 || end < sentences.length) && more);
}

function searchView(query) {
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const wanted = folded(query);
  const has = (text) => folded(text).includes(wanted);
  searchable ??= {
    words: data.words.map(([word]) => folded(word)),
    documents: data.documents.map(([id, , sentences]) => [folded(id), folded(sentences.map((each) => each?.[0] ?? "").join(" "))]),
  };
  const wordsWhere = (test) => data.words.filter((_, at) => test(searchable.words[at]));
  const documentsWhere = (test) => data.documents.filter((_, at) => test(...searchable.documents[at]));
  const words = [...new Set([...wordsWhere((word) => word === wanted), ...wordsWhere((word) => word.startsWith(wanted))])].slice(0, 8);
  const found = [...new Set([...documentsWhere((id) => id === wanted), ...documentsWhere((id, text) => id.includes(wanted) || text.includes(wanted))])];
  const named = topics.all.filter((topic) => has(topic.label));
  return [
    element("h2", {}, "Results for ", isolated(query)),
    named.length > 0 && [element("h3", {}, "Topics"), element("div", { class: "row" }, named.slice(0, FOUND_SHOWN).map((each) => chip(each)))],
    element("h3", {}, words.length ? "Words, and the topics that use them" : "The topics have no such word"),
    words.map(([word, uses, pairs]) =>
      element("p", { class: "row" }, element("strong", {}, isolated(word)), element("span", { class: "note" }, count(uses, "use")),
        regrouped(pairs).map(([topic, part]) => chip(topic, ` ${part}%`)))),
    element("h3", {}, `${count(found.length, "document")}${found.length > FOUND_SHOWN ? `, of which the first ${FOUND_SHOWN}` : ""}`),
    found.slice(0, FOUND_SHOWN).map((each) => documentCard(each, null, (sentence) => has(sentence[0]))),
    sampleNote(),
  ];
}

byId("list").addEventListener("keydown", (event) => {
  const item = event.target.closest("li");
  const list = item.parentElement;
  const next = { ArrowDown: item.nextSibling, ArrowUp: item.previousSibling, Home: list.firstChild, End: list.lastChild }[event.key];
  if (next) (event.preventDefault(), next.firstChild.focus());
});
byId("query").addEventListener("input", (event) => show({ query: event.target.value.trim() }));
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  show({ query: byId("query").value.trim() });
  byId("view").focus();
});
byId("overview").addEventListener("click", () => show({}));
byId("undo").addEventListener("click", () => useEdits(earlierEdits.pop(), "Undone."));
byId("download").addEventListener("click", download);
render();
