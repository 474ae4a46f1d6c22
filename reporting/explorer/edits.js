// The reader's names, merges and drops. They are in the form that `fit.curated` reads.
const data = JSON.parse(document.getElementById("data").textContent);
// A fit that already has other edits starts afresh from those.
const storageKey = `topiczoo ${JSON.stringify(data.edits)}`;
const earlierEdits = [];
let edits = storedEdits() ?? data.edits;

function storedEdits() {
  try {
    const found = JSON.parse(localStorage.getItem(storageKey));
    return found?.fit === data.edits.fit ? found : null;
  } catch {
    return null;
  }
}

function useEdits(next, message) {
  edits = next;
  try {
    localStorage.setItem(storageKey, JSON.stringify(edits));
  } catch {
    message += " This browser will not keep edits across a reload, so download them.";
  }
  render();
  say(message);
}

function edit(message, change) {
  const next = structuredClone(edits);
  change(next);
  earlierEdits.push(edits);
  useEdits(next, message);
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

// The topics as they now stand, largest first. `of` leads from each of the model's to its own.
function currentTopics() {
  const groups = new Map(edits.merged.flatMap((group) => group.map((member) => [member, group])));
  const of = [];
  const all = [];
  data.topics.forEach((own, number) => {
    const members = groups.get(number) ?? [number];
    if (members[0] !== number) return;
    const name = edits.names[number] ?? own.name;
    const topic = {
      number,
      members,
      name,
      label: name ?? members.map((each) => data.topics[each].label).join(" + "),
      share: sum(members.map((each) => data.topics[each].share)),
      isAside: edits.dropped.includes(number),
      verdict: data.verdicts[members.join()] ?? { mark: "unknown", words: "merged" },
    };
    members.forEach((each) => (of[each] = topic));
    all.push(topic);
  });
  all.sort((a, b) => a.isAside - b.isAside || b.share - a.share);
  return { all, of };
}

function rename(topic, text) {
  const name = text.toWellFormed().split(/\s+/).filter(Boolean).join(" ");
  const isTaken = topics.all.some((each) => each !== topic && each.name === name);
  if (isTaken || name === "set aside") return say("That name is taken. Choose another.");
  edit(name ? `Named topic ${topic.number}.` : `Topic ${topic.number} has no name.`, (next) => {
    if (name) next.names[topic.number] = name;
    else delete next.names[topic.number];
  });
}

function merge(topic, other) {
  const members = [...topic.members, ...other.members].sort((a, b) => a - b);
  edit(`Merged topics ${topic.number} and ${other.number} as topic ${members[0]}.`, (next) => {
    next.merged = [...next.merged.filter((group) => !members.includes(group[0])), members];
    members.forEach((each) => delete next.names[each]);
    if (topic.name ?? other.name) next.names[members[0]] = topic.name ?? other.name;
  });
}

function split(topic) {
  edit(`Topics ${topic.members.join(", ")} are apart again.`, (next) => {
    next.merged = next.merged.filter((group) => group[0] !== topic.number);
    const isBorrowed = topic.members.some((each) => data.topics[each].name === topic.name);
    if (isBorrowed) delete next.names[topic.number];
  });
}

function toggleAside(topic) {
  if (!topic.isAside && topics.all.filter((each) => !each.isAside).length === 1) {
    return say("At least one topic must stay.");
  }
  edit(`Topic ${topic.number} is ${topic.isAside ? "back" : "set aside"}.`, (next) => {
    const others = next.dropped.filter((each) => !topic.members.includes(each));
    next.dropped = topic.isAside ? others : [...others, ...topic.members];
  });
}

function download() {
  const file = new Blob([JSON.stringify(edits, null, 1)], { type: "application/json" });
  element("a", { href: URL.createObjectURL(file), download: "topic-edits.json" }).click();
  say('Apply the file with fit.curated("topic-edits.json"), or with the command topiczoo curate.');
}
