"""Collapsed Gibbs samplers: one kernel a file, over shared counts and one runner.

- `Shard`: A run of documents: their topics, any further state, and their running means.
- `ShardGroup`: A chain's shards and its counts. `read` and `change` run one function on every
  shard. `LocalGroup` uses threads, and `ClusterGroup` keeps a `LocalGroup` on each Dask worker.
- `Chain`: The priors, and the running means of the topics' words. To redraw the priors it needs
  only each shard's `Tally`.
- `RecoverableChain`: A chain's last saved copy, from which it is rebuilt after a worker is lost.
- `GibbsRun`: The chains of one fit. They advance in rounds of 25 sweeps, so a checkpoint finds them
  level.

A chain's draws are folded into a `ChainEstimate`: running means, traces that do not depend on the
topics' numbers, and at most 32 snapshots of the documents' counts. A running mean can be picked up
again, and every other snapshot is dropped when there are too many. So nothing depends on the
planned length of a run, and a resumed run is exact.

A fit stores its chains and their matches. The pooled means are worked out from those when first
read (`results/consensus.py`), so a resumed run pools as an unbroken one does.

Seed words are integer counts that no sweep takes out. `gibbs/fixed.py` holds topics fixed in the
same way, as counts of about 2^30, so `annotate` and warm starts can use the core models' own
kernels.

A chain with one shard is a group of one, which works on the counts in place. Dask takes a task's
result to be constant, but a worker's shards change. So their tasks are tied to the worker and
numbered, and shards that Dask has copied or remade count as lost.

What families share:

- A link or a class for each token, called its *mark*: `MarkedSampler`. The state is the topics and
  the marks, from which `count_in` rebuilds all tables.
- A time or a label for each document, called its *response*: A *tilt* on the `Mixture`
  (`gibbs/tilts.py`), which multiplies each topic's weight in LDA's and TNG's kernels. Numba
  compiles it away where there is none. Regression weights travel with the chain's priors, and so
  are saved and resumed like those.
- A background or repeats: `SourcedSampler` (`gibbs/sources.py`). Each token has a *source*, and
  only a topic's own tokens are in its counts. The background is drawn outright with the priors. To
  score a new document, each token is made a word of its own, so the plain estimators apply.
- Covariates, or a set of labels: `State.scales`, which multiply each document's concentrations.
  `gibbs/scaled.py` turns the urns into a Poisson regression, `slopes.py` moves the slopes with the
  learned priors summed out, and `precision.py` moves all topics together. SBTM works out a row of
  its factors only when a document needs it.
- A Dirichlet process: *Births* on the `Mixture`, and a `GrowingChain`. The sampler renumbers its
  topics as they open and close. The running means use fixed numbers, so each draw is mapped to
  those. Such a model's `num_topics` is `None`: read the fit's.

The kernels:

- Counts are exact integers, word-major, with K padded to whole vectors. Weights are float32 vectors
  in generic LLVM, with no fast-math.
- Where a sampler's `rare_words` asks for it, a rare word has a list of its topics in place of a
  row, and the rows are no longer indexed by word. LDA sorts the lists before each sweep, so that a
  draw depends on the counts and not on their history.
- Kernels check no bounds. `Tokens` checks its arrays when built, and `results/validation.py` a
  fit's.
- A topic is drawn by choosing a lane with an in-register prefix sum, and a vector within that lane.
- With few topics, chains that share a thread are swept as a *bundle*, each in its own lanes of
  every vector (`bundle.py`, `meeting.py`). A chain draws the same in any bundle.
- With more, LDA weighs a token's topics before the last token is counted back in, and then corrects
  exactly for the one weight that changed. The processor can then overlap two tokens, and up to 128
  topics two chains as well.
- From 200 topics, LDA splits a token's weights into its word's list and the part that `beta` gives,
  whose total it keeps up to date. Under TOT, a token whose topic holds most of its document's
  weight first tries a bound on the other topics, which usually shows that it stays.
- A sentence's emission takes four words a pass. Each topic keeps its own integer exponent, so no
  sentence length underflows, and a topic that trails early can still win.
- From 65 topics, a sentence of up to 64 tokens takes a Metropolis-Hastings step instead. The
  proposal adds rounded logarithms in 16-bit lanes, from a quarter of the bytes. It depends on the
  other sentences alone. A floor under the present topic's score settles most sentences without
  reading a count. A sentence that the rounding would slow down is offered a topic by its exact
  counts: a longer one, a repetitive one, or any under a tiny `beta`.
- With further sources, a sentence's topic is proposed with the sources summed out and the counts
  held still, and its sources are then drawn in turn. A Metropolis-Hastings step corrects that.
  Given its sources, a sentence would hardly ever move. From 65 topics `sourced_proposal.py` takes
  that step, and from 250 it reads lists. In LDA, a repeat has its topic summed out.
- A bigram table keeps only its tables' sizes, in a short sorted list for each pair of words in the
  corpus. A word's weights are then a dense pass over the topics, and that list.
- In scoring, particles share the prior's part of each prediction and keep their own counts sparse.
  LDA's runs take one vector lane each.
- Kernels do no reference counting, so they cannot allocate: callers pass in the arrays.
- Random streams are keyed by seed, chain, sweep and shard, and by a document's content when
  scoring.
"""
