"""What runs on JAX: NUTS, SVI, EM and the generic estimator."""

import sys

import numpyro  # before any part of it, or two threads that start at once can deadlock
import numpyro.distributions

# ArviZ loads NumPyro lazily. If `numpyro.distributions` is the next thing imported, by us or by the
# user, Python runs that package twice and it loses this attribute, which NUTS needs.
numpyro.distributions.distribution = sys.modules["numpyro.distributions.distribution"]
