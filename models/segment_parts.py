"""The NumPyro statements that LDSeg and NTSeg share.

Each sentence has a mixture of its own, so the upper topics are sites, and are not summed out.
"""

from dataclasses import replace

import jax.numpy as jnp
import numpyro
from jax import Array, lax
from numpyro.distributions import Bernoulli, Beta, Categorical, Dirichlet

from .documents import Documents
from .parts import documents, prior
from .two_level import SegmentModel


def mixtures(model: SegmentModel, data: Documents) -> Array:
    """Each sentence's distribution over topics."""
    alpha, rho, (keeps, redraws) = (prior(model, name) for name in ("alpha", "rho", "zeta"))
    with documents(data):
        tau = numpyro.sample("tau", Dirichlet(rho))
        epsilon = numpyro.sample("epsilon", Beta(redraws, keeps))
    layout = data.layouts["sentence"]
    owner, is_first = layout.step_document[:-1], layout.is_first[:-1]
    with numpyro.plate("sentences", len(owner)):
        redrawn = numpyro.sample("redrawn", Bernoulli(jnp.where(is_first, 1.0, epsilon[owner])))
        # A sentence that keeps its upper topic ignores its offer.
        offers = numpyro.sample("offers", Categorical(tau[owner]))
        y = numpyro.deterministic("y", offers[lax.cummax(jnp.arange(len(owner)) * redrawn)])
        return numpyro.sample("theta", Dirichlet(alpha[y]))


def by_sentence(data: Documents) -> Documents:
    """The same words, with each sentence as a document."""
    sentences = data.layouts["sentence"]
    count = len(sentences.is_first) - 1
    owner = jnp.append(sentences.token_step, count)
    opens = jnp.diff(owner, prepend=-1) != 0
    layout = replace(data.layouts["word"], step_document=owner, is_first=opens, num_documents=count)
    return replace(data, layouts={"word": layout}, num_documents=count)
