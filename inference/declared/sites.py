"""What latent sites a declaration has, found without computing anything."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from numpyro import handlers

from ...models.base import Model
from ...models.documents import Documents
from ...models.parts import is_latent, is_local, is_simplex


class Site(NamedTuple):
    is_local: bool
    is_simplex: bool
    support: Any
    shape: tuple[int, ...]


def latent_sites(model: Model, data: Documents) -> dict[str, Site]:
    sites = {}

    def any_value(site: dict[str, Any]) -> jax.Array | None:
        return (
            site["fn"].support.feasible_like(jnp.ones(site["fn"].shape()))
            if is_latent(site)
            else None
        )

    def collect() -> None:
        story = handlers.substitute(model.declare, substitute_fn=any_value)
        for name, site in handlers.trace(story).get_trace(data).items():
            if is_latent(site):
                prior = site["fn"]
                sites[name] = Site(is_local(site), is_simplex(site), prior.support, prior.shape())

    jax.eval_shape(collect)
    return sites
