"""Each model's collapsed sampler."""

from ...corpus.checks import InputError
from ...corpus.tokens import Tokens
from ...models.base import Model
from ...models.htmm import HTMM
from ...models.lda import LDA
from ...models.sbtm import SBTM
from .htmm import HTMMSampler
from .lda import LDASampler
from .sbtm import SBTMSampler
from .state import Sampler
from .text import Text

# By exact type: a subclass may declare another model, which these kernels would fit wrongly.
SAMPLERS: dict[type[Model], type[Sampler]] = {LDA: LDASampler, HTMM: HTMMSampler, SBTM: SBTMSampler}


def sampler_class(model: Model) -> type[Sampler]:
    if type(model) not in SAMPLERS:
        raise InputError(
            f"{type(model).__name__} has no Gibbs sampler. Use method='svi' or method='nuts'."
        )
    return SAMPLERS[type(model)]


def sampler_for(model: Model, tokens: Tokens, num_words: int) -> Sampler:
    return sampler_class(model)(Text.of(tokens, model.unit, num_words))
