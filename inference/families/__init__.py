"""A folder for each family of models. Each registers its models when it is imported.

tests/support/outside_family.py is a whole example of a family that lives in its user's code.

A field made by `Prior.field` holds a prior, which the user may fix or leave as `None` to be
learned. A `Prior` takes its hyperprior, its first value, and a function that gives its axes. The
hyperprior is a `GammaPrior(shape, rate)`, which for a vector is that of its total, or for a
probability a `BetaPrior(successes, failures)`. `priors.MIXTURE` is LDA's `alpha`, and
`priors.WORDS` the `beta` that every model needs. `unit` says whether a *step*, which has one topic,
is a sentence (the default) or a word. docs/variants.md lists the `tz.parts` that `declare` can use.

`sweep` redraws `state.topics` in place, and keeps `state.counts` in line with them. All its
randomness must come from `key`, or a resumed run would not be exact. Plain NumPy will do at first;
for speed, move the loop into a function under `@kernel`, from `compiled/jit.py`, which has its own
rules.

- `self.text`: The `words`, the `document_offsets` into the steps, and `num_steps`. For sentences,
  `token_offsets` gives each step's words.
- `state.counts`: `word_topic[word, :num_topics]`, whose further columns are padding, and each
  topic's tokens in `sizes`. Change both, or call `add`. Take `num_topics` from here: a start may
  have more than the model.
- `state.priors`: Each prior as an array, whether fixed or learned.
- `state.arrays`: Any further state, by name.

The driver redraws the learned priors and computes the log joint. It knows the topics' words, and
the sampler describes the rest:

- `urns`. Gives: By the name of each Dirichlet prior, `UrnDraws(offsets, outcomes, counted)`: the
  runs of steps that share an urn, each step's draw, and a mask of those that drew, or `None` for
  all. By default: Each document draws its topics from `alpha`.
- `trials`. Gives: By the name of each Beta prior, `(successes, failures)`. By default: None.
- `factors`. Gives: A tuple of the other terms of the joint, each with the `names` of its priors and
  a `log_probability(priors)`. `Known(value)`, in `gibbs/factors.py`, depends on no prior. By
  default: None.
- `read`. Gives: `DrawSummary(parameters, traces)`: arrays to average over the draws, which become
  `fit.parameters`, and numbers to trace. It must give every site that documents share, besides the
  priors and `topic_word`, under the site's name. By default: None.
- `mean_transition`. Gives: Each document's posterior mean transition, for `fit.transitions`. By
  default: Its mixture under `alpha`.

A learned prior must appear in just one of `urns`, `trials` and `factors`, and `beta` in none.
Nothing can tell that a term is missing, so test the joint.

Take LDA in which a token may be noise, and has a flag that says so. The family's `state_arrays`
property gives `{"noise": ArraySpec(np.bool_, ("step",))}`, and the array is then saved, resumed,
checked and cut into shards. An `ArraySpec`, from `inference/arrays.py`, takes a type, axes, and the
bounds `least` and `most`, of which the first is 0 unless given. An axis is a length, `"step"`,
`"document"`, `"topic"` or `"word"`. A state array starts with `"step"`, and cannot be called
`topics`, `priors` or `sweeps`.

- `first_arrays()`. To give: Each array's first value, by name. It must suit any topics. By default:
  None.
- `count_in(counts, topics, arrays)`. To give: Blank counts filled as `sweep` would leave them, here
  without the noise. It runs at the start and on resuming. What it returns is `state.tables`. By
  default: Every token is counted.
- `topical(state)`. To give: A mask of the tokens that have a topic, for the documents' tables and
  the transitions. By default: All.
- `drawn(state)`. To give: A mask of the steps that drew a topic, for the default `urns` and
  `mean_transition`. By default: All.

A step with no topic still keeps a valid number in `state.topics`. Only a model of words can leave
tokens out of the counts.

`WholeSampler` has the model as `self.model`, and cannot be split. If documents depend on each other
only through the counts and the priors, build on `Sampler`, in `gibbs/state.py`, and leave out
`whole_corpus_work`. It has no `self.model`: to pass a setting, override the class method
`of(model, tokens, num_words)`.

Each shard has a sampler, whose `text`, `topics` and `arrays` are its own documents', while `counts`
is the whole corpus's. The shards' `urns`, `trials` and `factors` are added up, so each must cover
only its own steps. What `read` gives is not, so it must come from the counts and the priors alone.

A predictor holds one chain's means: `chain.topic_word`, and `chain.parameters` with the priors and
what `read` gave. `log_likelihoods` gives `RUNS` logs of unbiased estimates, whose spread is the
Monte Carlo error. A document with no words must get zeros. `topic_tokens` gives the expected number
of its tokens in each topic. A predictor that samples takes its generator from
`document.stream(seed, number)`, where `number` is the chain's, and multiplies its work by `effort`.

A chain starts from the topics of a short run of LDA. `complete_start` turns those into a state that
the model allows. `group.read` calls a function with each shard and the counts, which are built
afresh afterwards. `shard.place` sets the topics, and resets the arrays to `first_arrays`. A model
of sentences also runs its own `sweep` before `complete_start`: to merge surplus topics, and under a
warm start's fixed topics, where `state.tables` is `None`. `posterior` yields the probabilities of
each document's steps by topics.

A family also overrides each of these if what follows it holds.

- `state_arrays`: A step has more state than its topic.
- `other_sources`: Some tokens have no topic. It says where they go, as in `"to noise"`.
- `parameter_arrays`: `read` gives arrays. Each is then checked before a predictor sees it.
- `check`, `check_position`: Some corpora or states must be refused.
- `methods`, `estimators`: NUTS and SVI can fit the declaration, or the generic estimator can score
  it.
- `unpooled_because = None`: Its topics can swap numbers, and its priors and specs name every axis
  of topics. Its chains are then pooled.
- `starts_from_passages = True`: It should start from clusters of passages.
- `further_moves`: A prior mixes slowly under the usual update, and has a move of its own.
- `replicas`: Simulating from the declaration is too slow for the predictive checks.

If a new document is one of LDA's, under `alpha` and `topic_word` alone, build on `MixtureFamily` in
`families/core/family.py`. It has the predictor, the posterior and the replicas, and they ignore all
else in the model. A saved fit holds the model's name, so import its module before `tz.load`.
"""
