"""What a model's `declare` method is written from. docs/variants.md shows how.

A transition of your own is a `NamedTuple` of arrays whose first axis is documents. It has a field
`theta` for the first topic, and a method `step(current)` that is linear in the current topic's
weights. With sources, a token still counts toward its step's topic in every table. A subclass of
LDA, HTMM or SBTM also takes `background=True` and `repeats=True`, which `parts.words` adds to its
story. Its background is in `fit.parameters`, and it has no tables of sources.

`parts.covariates` takes a column's name or any formula, and gives documents by columns, with the
intercept first. The columns are in their own units, unless you ask for `standardised=True`. They
follow their documents into batches and folds. So a new document must bring them, and is scored
given them. `annotate` reads a bare text under the columns' means.

`parts.response` observes one column. Numbers come as they are. Levels come as 0, 1, 2 in sorted
order, for a `Bernoulli` or a `Categorical`. It shapes the topics in training, and is never read
from a new document, so held-out scores are of the words alone. `tz.simulate` takes the covariates
as `metadata=`, and draws the responses.

Documents must also be alike and independent, given the shared sites and their covariates. A story
that looks a value up by a document's position, or that reads the other documents as `x - x.mean(0)`
does, is refused by Gibbs, by SVI and by all that reads new text. `tz.simulate` and NUTS keep the
order, and take it.

NumPyro has one stack of handlers for the whole process. So threads take turns to compile a variant,
and to fit by SVI, NUTS or EM, simulate, or use the generic estimator. To run those side by side, or
beside NumPyro code of your own, use processes.

A sweep first redraws every topic in compiled code. The sites then move given the counts, which
costs little beside that. A document's own Dirichlet and Beta sites move in every sweep, and the
rest in every other.

- `collapsed`. Which sites: A Dirichlet that goes unchanged into `parts.words`, as `theta`, `pi` or
  the topics, and that nothing else reads. What happens: It is summed out, as in the built-in
  samplers. This mixes best.
- `conjugate`. Which sites: Any other Dirichlet or Beta, if a numerical test shows that it serves
  only as the probabilities of draws. What happens: It is drawn exactly.
- `Metropolis`. Which sites: A document's own such site, which a response or another site's prior
  reads too. What happens: That draw is a proposal.
- `Hamiltonian`. Which sites: All others. What happens: Gradient moves, with one trajectory for each
  document's own sites. Their scales are tuned in the warm-up alone.

A sentence takes a Metropolis-Hastings step. Under a transition of your own, or a `pi` that is not
collapsed, runs of up to 32 steps are also redrawn together by forward filtering, so a transition
may have zeros.

A chain starts from 30 sweeps of the nearest built-in model, and its sites are then fitted to those
topics. For the first two thirds of the warm-up, gradient moves forgive small errors, to travel
further. Every move after that is exact. A variant takes no `shards`.

SVI gives a Dirichlet site natural-gradient steps under a stricter test, so for it write `route[1]`
rather than `1 - route[0]`. Other sites get normal guides. Topics that are not Dirichlet start where
a Gibbs chain does.

The chains are pooled if their means can be averaged. An axis that grows with `num_topics` is taken
to run over the topics, and a numerical test checks that renumbering them leaves a document's story
alone. It also looks for sites that can swap places or change sign together, as latent factors do.
If either fails, the tables are those of the best chain, and the fit says why. So give a softmax K
logits: with K - 1 and a zero, one topic is special. The search cannot cover every symmetry. If a
site's chains disagree in `az.summary`, its pooled mean means nothing: fit one chain.

If all of a document's own sites are collapsed, it is scored and read by the built-in models'
estimators. Otherwise the generic estimator integrates them out, from the declaration alone. A pilot
fits a proposal to each document's posterior: a Dirichlet for a Dirichlet site, and otherwise a
normal. Then each of four runs anneals from the proposal to the posterior, in 60 stages of
Hamiltonian Monte Carlo at `effort=1`.

It is unbiased for the likelihood, so its perplexity errs high, against the variant.
`estimator="generic"` runs it on the core three. It warns
when its runs disagree widely. Check a close result with `tz.effort_curve`. `transform` and
`annotate` sample the same posterior. JAX compiles anew for each size of input, so give texts in
batches. A document's numbers do not depend on its batch, except by rounding.

`fit.idata` has every draw of each shared site of up to 5,000 numbers, deterministic ones too. Its
dimensions are `topic`, `other_topic`, `word`, and `covariate` or, without the intercept, `slope`.
Any other is named as `route_dim_0` is. Topics have the fit's numbers in every chain, unless the
story tells them apart. Each array also has its largest entry as `NAME_largest`, which is what the
diagnosis reads. A larger site has only that, and its mean.
"""

from .models.emissions import Source
from .models.parts import covariates, documents, prior, response, topics, words
from .models.transitions import Independent, KeepOrRedraw, Markov

__all__ = [
    "Independent",
    "KeepOrRedraw",
    "Markov",
    "Source",
    "covariates",
    "documents",
    "prior",
    "response",
    "topics",
    "words",
]
