"""Any model that has only a declaration.

- `terms.py`, `wiring.py`: The probabilities that reach the words, in one form. JAX's trace of the
  story shows which sites each one reads.
- `word_kernel.py`, `step_kernel.py`, `emissions.py`: Redraw the topics, and each token's *route*:
  its topic, the background, a repeat or a source. A term is counts times a coupling plus a base, so
  one kernel serves a collapsed site and a given one.
- `evidence.py`, `density.py`: The counts of each term's outcomes, and the density of the sites
  given those.
- `moves.py`, `hamiltonian.py`: The test of conjugacy, and the moves.
- `program.py`, `chain.py`, `start.py`: One sweep; its place in a run; the first topics and sites.
- `layout.py`, `predictor.py`, `simulator.py`: Axes and symmetries; new documents; Geweke's test.

A chain's shard holds the topics and never needs JAX. The chain holds the sites, as unconstrained
coordinates among its priors, so they are saved and resumed like those.
"""
