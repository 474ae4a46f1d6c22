"""A model and its corpus as a plain NumPyro model."""

from collections.abc import Callable
from dataclasses import replace

from ...common.errors import InputError
from ...corpus.corpus import Corpus, check_corpus, check_order
from ...models.base import Model, check_model, order_needed_by
from ..family import family_of
from .summary import training_documents


def to_numpyro(model: Model, corpus: Corpus, *, observed: bool = True) -> Callable[[], None]:
    """A NumPyro model that takes no arguments, for `MCMC`, `SVI`, `Predictive` and `render_model`.

    Its sites are the declaration's, with the topics summed out of the site "words". Call
    `numpyro.enable_x64()` first: sparse probabilities underflow in single precision.

    Args:
        model: A model, such as `tz.SBTM(5)` or one of your own.
        corpus: The documents, with any columns that the model reads.
        observed: False leaves the words and any responses to be drawn, for `Predictive`. The
            documents keep their lengths and covariates.

    Returns:
        A function.

    Example:
        >>> import numpyro
        >>> kernel = numpyro.infer.NUTS(tz.to_numpyro(tz.LDA(3), corpus[:10]))
    """
    check_model(model)
    check_corpus(corpus)
    check_order(corpus, order_needed_by(model))
    settled, response = family_of(model).prepared(corpus)
    if response is not None:
        raise InputError(
            f"{type(model).__name__} ties its {response.kind} to the topics in a way that "
            "NumPyro's methods cannot fit. Write a variant with parts.response, or use tz.fit."
        )
    data = training_documents(settled, corpus._with_inputs(family_of(settled).inputs(corpus)[1]))
    data = data if observed else replace(data, words=None)

    def story() -> None:
        settled.declare(data)

    story.__name__ = story.__qualname__ = type(model).__name__
    return story
