"""Each model's collapsed sampler, and one step of it."""

from ...corpus.checks import InputError
from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.htmm import HTMM
from ...models.lda import LDA
from ...models.sbtm import SBTM
from ..compiled.draws import Purpose, new_key, stream
from .counts import Text
from .htmm import HTMMSampler
from .lda import LDASampler
from .priors import update_priors
from .sbtm import SBTMSampler
from .state import Sampler, State

# By exact type: a subclass may declare another model, which these kernels would fit wrongly.
SAMPLERS: dict[type[Model], type[Sampler]] = {LDA: LDASampler, HTMM: HTMMSampler, SBTM: SBTMSampler}

_SWEEPS_PER_PRIOR_UPDATE = 2


def sampler_for(model: Model, tokens: Tokens, num_words: int) -> Sampler:
    if type(model) not in SAMPLERS:
        raise InputError(
            f"{type(model).__name__} has no Gibbs sampler. Use method='svi' or method='nuts'."
        )
    return SAMPLERS[type(model)](Text.of(tokens, model.unit, num_words))


def step(model: Model, sampler: Sampler, state: State, seed: int, chain: int, sweep: int) -> None:
    """Advance a chain by one sweep, in place."""
    rng = stream(seed, Purpose.SWEEP, chain, sweep)
    sampler.sweep(state, new_key(rng))
    if (sweep + 1) % _SWEEPS_PER_PRIOR_UPDATE == 0:
        update_priors(model, sampler, state, rng)
