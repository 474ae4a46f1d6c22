"""For authors of models and samplers: the checks that topiczoo's own tests use."""

from .evaluation.geweke import check_gibbs
from .evaluation.monte_carlo import assert_mean_is, batch_means, check_sampler, exact_posterior

__all__ = ["assert_mean_is", "batch_means", "check_gibbs", "check_sampler", "exact_posterior"]
