"""The models with tables of word pairs.

All is summed out but the topics, the links or classes, and the tables' seating. A bigram table is a
Chinese restaurant with `N` customers at `T` tables, of which `c` customers at `t` tables serve word
`w`:

  p(w | table) = (c - discount t + (delta + discount T) base(w)) / (delta + N)

`base(w)` is `(beta + n[k,w]) / (V beta + n[k])`, where `n` counts unlinked words and tables.
LDACollocation's counts its own tables, under `omega`. The discount is 0 outside PDLDA.

- BigramLDA, TNG: A word's topic, link and table together. In TNG the topic's weight includes the
  next word's link. Where a word repeats, both links may come from one urn, and a
  Metropolis-Hastings step allows for that.
- LDACollocation: A topic, or a link and a table.
- PDLDA: A word with the rest of its phrase, by Metropolis-Hastings: to any topic, or onto the
  phrase before. A word with over eight more after it in its phrase keeps its link for that sweep.
- HMMLDA: A class and a topic together, with SBTM's corrections for equal neighbours.
- HMTM: A topic, by SBTM's conditional.

`delta`, `eta`, `discount`, `omega` and `kappa` take slice steps under their hyperpriors. Topics
start from clusters of passages where they can, and else, as HMMLDA's do, from 50 sweeps of a pilot
LDA. Pairs start linked if they recur three times as often as chance would give. The commonest
words, up to half of the tokens, start in random syntax classes.
"""
