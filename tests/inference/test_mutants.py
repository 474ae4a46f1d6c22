"""The exact tests must fail when a term is dropped from the source."""

import os
import shutil
import subprocess
import sys

import pytest
from support.paths import ROOT, TESTS

GIBBS = "test_gibbs_exact.py::test_draws_match_the_enumerated_posterior"
HELDOUT = "test_heldout.py::test_estimator_is_unbiased_for_the_enumerated_likelihood"
MANY_TOPICS = "test_heldout.py::test_estimator_is_unbiased_with_many_topics"
SEEDS = "test_seeds.py::test_beta_is_learned_under_the_seeds"
GENERIC = "test_variants.py::test_generic_estimator"
GEWEKE = "test_geweke.py::test_learned_priors_leave_the_joint_invariant"
ORDER = "test_order_exact.py::test_draws_match_the_enumerated_posterior"
ORDER_HELDOUT = "test_order_exact.py::test_estimator_is_unbiased_for_the_enumerated_likelihood"
PROCESS = "test_nonparametric_exact.py::test_"
COVARIATES = "test_covariates_exact.py::test_"
DECLARED = "test_declared_exact.py::test_"
STRUCTURE = ORDER.replace("order", "structure")
SOURCED = ORDER.replace("order", "sourced")
RESPONSE = ORDER.replace("order", "response")
RULED = "test_response_exact.py::test_tot_with_lists_of_topics_matches_enumeration[ruled]"
STRUCTURE_HELDOUT = ORDER_HELDOUT.replace("order", "structure")

# The file, the term, what replaces it, and the test that has to notice.
MUTANTS = {
    "repeated words": ("gibbs/bundled_sentence.py", "np.int32(text.repeats[at]), slope", "np.int32(0), slope", f"{GIBBS}[sbtm-dense]"),
    "own repeated words": ("gibbs/bundled_sentence.py", "(is_old ^ second[1])", "(is_old + second[1])", f"{GIBBS}[sbtm-dense]"),
    "growing topic": ("gibbs/bundled_sentence.py", "np.float32(token - span[0]) * slope + ", "", f"{GIBBS}[htmm-dense]"),
    "long sentence's repeats": ("gibbs/emission.py", " + np.float32(text.repeats[position])", "", f"{GIBBS}[htmm-long-mixed]"),
    "sbtm a=k=b": ("families/core/bundled_sbtm.py", " + (stays & spread(returns))", "", f"{GIBBS}[sbtm-flat-dense]"),
    "sbtm a=k": ("families/core/bundled_sbtm.py", "(chains, block)) + stays)", "(chains, block)))", f"{GIBBS}[sbtm-flat-dense]"),
    "sbtm's odds a=k": ("families/core/sbtm.py", "topic) + stays)", "topic))", f"{GIBBS}[sbtm-flat-lists]"),
    "htmm second draw": ("families/core/bundled_htmm.py", "(mass_after + 1)", "mass_after", "test_gibbs_exact.py::test_htmm_redraw_flags_match_the_enumerated_posterior[dense]"),
    "lda's own topic size": ("gibbs/bundled_lda.py", "size = own + load_like", "size = load_like", f"{GIBBS}[lda-dense]"),
    "lda last token": ("gibbs/lda.py", "topic + repeats *", "topic + 0 *", f"{GIBBS}[lda-rows]"),
    "lda falling weight": ("gibbs/lda.py", "if gain < 0:", "if gain < -1e9:", f"{GIBBS}[lda-heavy-alpha-rows]"),
    "own token on a list": ("gibbs/sparse_lda.py", " - equal((entries - 1) >> COUNT_BITS, own)", "", f"{GIBBS}[lda-lists]"),
    "reverse proposal": ("gibbs/proposal.py", "other) * back", "other)", f"{GIBBS}[sbtm-mixed]"),
    "repeats in the odds": ("gibbs/proposal.py", "new) + repeats)", "new))", f"{GIBBS}[sbtm-lists]"),
    "long sentence's prior": ("gibbs/proposal.py", "np.float64(emission.prior[topic]) / emission.prior[other]", "1.0", f"{GIBBS}[sbtm-long-mixed]"),
    "shard's own counts": ("gibbs/group.py", "self.counts.copy()", "self.counts", "test_shards.py::test_shards_follow_the_enumerated_law_of_stale_counts"),
    "slice Jacobian": ("gibbs/priors.py", "shape * log_x", "(shape - 0.5) * log_x", f"{GEWEKE}[LDA]"),
    "table counts": ("gibbs/priors.py", "standard_gamma(tables)", "standard_gamma(0 * tables)", f"{GEWEKE}[SBTM]"),
    "filter weights": ("scoring/filtering.py", "weights[particle] *= kept", "weights[particle] = 1 / size; weights[particle] *= kept", f"{HELDOUT}[SBTM-auto-0.02]"),
    "urn keep": ("scoring/filtering.py", "*= kept + per_count", "*= per_count", f"{HELDOUT}[HTMM-auto-1]"),
    "prior urn": ("scoring/urn.py", "particles.counts[particle, slot, topic] += 1", "pass", f"{HELDOUT}[LDA-prior-1]"),
    "annealing normaliser": ("scoring/annealing.py", "log_rising(alpha.sum(), ", "log_rising(1 + alpha.sum(), ", f"{HELDOUT}[LDA-auto-1]"),
    "own draws": ("scoring/particles.py", "draws += entries[entry + COUNT]", "draws += 1", f"{HELDOUT}[HTMM-auto-1]"),
    "earlier columns": ("scoring/shared_rows.py", "mass -= sums[topic - 1]", "pass", f"{MANY_TOPICS}[SBTM-0.02]"),
    "kept candidate": ("scoring/sweeps.py", "if is_listed[token, run]:", "if True:", f"{MANY_TOPICS}[LDA-0.02]"),
    "candidate's counts": ("scoring/sweeps.py", " + coupling * counts[topic, run]", "", f"{MANY_TOPICS}[LDA-0.02]"),
    "seeds' own terms": ("gibbs/priors.py", "-seeded_copies, [1] *", "0 * seeded_copies, [0] *", SEEDS),
    "proposal normaliser": ("declared/proposal.py", " - gammaln(after.sum(-1))", "", f"{GENERIC}_integrates_a_blend"),
    "unconstrained Jacobian": ("declared/proposal.py", " + log_jacobian", "", f"{GENERIC}_integrates_sites_that_are_not_dirichlet"),
    "logistic density": ("declared/proposal.py", " + 2 * log_uniform - logit", " + 3 * log_uniform - logit", f"{GENERIC}_is_unbiased_for_the_enumerated_likelihood[LDA]"),
    "fixed topics' odds": ("gibbs/fixed.py", "odds.T * _SIZE", "odds.T * 8", "test_reading.py::test_annotation_matches_enumeration[SBTM]"),
    "backward sampling": ("../models/forward.py", " + jnp.log(floored(into_next))", "", "test_forward.py::test_posterior_paths_match_enumeration[SBTM]"),
    "completion's first half": ("../evaluation/heldout.py", "total + sign * ", "total + (sign > 0) * ", "test_selection.py::test_completion_matches_enumeration[SBTM]"),
    "forward scale": ("../models/forward.py", "top + jnp.log(mass)", "jnp.log(mass)", "test_forward.py::test_log_likelihoods_and_marginals[SBTM]"),
    "em's draws": ("declared/em.py", "theta * slopes[1]", "slopes[1]", "test_forward.py::test_ems_expected_counts_match_enumeration"),
    "svi's batch scale": ("declared/svi.py", " + num_batches * (guide", " + (guide", "test_methods.py::test_minibatch_bounds_average_to_the_exact_evidence"),
    "nuts's concentration": ("declared/simplex.py", "self.concentration * value", "value", "test_methods.py::test_nuts_is_exact_at_a_small_concentration"),
    "sources' proposal": ("gibbs/sourced_sentence.py", "true[1] - offered[1]", "true[1]", f"{SOURCED}[sbtm]"),
    "an offer's way back": ("gibbs/sourced_proposal.py", "(after - before) * back", "(after - before)", f"{SOURCED}[sbtm-offers]"),
    "a refused offer's sources": ("gibbs/sourced_proposal.py", "= proposal.spare[token - start]", "= 0", f"{SOURCED}[htmm-offers]"),
    "a repeat's draw": ("families/sourced/lda.py", "draws -= is_repeat", "pass", f"{SOURCED}[lda-rows]"),
    "a bundled repeat's draw": ("families/sourced/bundled_lda.py", "draws + 1 - is_repeat", "draws + 1", f"{SOURCED}[lda-run]"),
    "a repeat's position": ("gibbs/sources.py", "((1 - self.repeat) * np.arange(length) + self.delay)", "(np.arange(length) + self.delay)", f"{SOURCED}[sbtm]"),
    "tng's next link": ("families/phrases/tng.py", "next_link if has_links else -1", "-1", f"{ORDER}[TNG-pairs]"),
    "tng's repeated word": ("families/phrases/tng.py", "if word == before and", "if False and", "test_order_exact.py::test_a_repeated_word_whose_links_share_an_urn_matches_enumeration"),
    "a table's size": ("families/phrases/tng.py", "np.int64(entries[entry, SIZE])", "0", f"{ORDER}[BigramLDA-pairs]"),
    "collocation's draws": ("families/phrases/collocation.py", "mixture.alpha_total + draws", "mixture.alpha_total", f"{ORDER}[LDACollocation-pairs]"),
    "pdlda's acceptance": ("families/phrases/pdlda.py", "if uniform(bits, 2) >= odds:", "if odds < 0:", f"{ORDER}[PDLDA-repeats]"),
    "hmmlda's draws": ("families/syntax/hmmlda.py", "mixture.alpha_total + draws", "mixture.alpha_total", f"{ORDER}[HMMLDA-pairs]"),
    "hmtm's equal neighbours": ("gibbs/markov_urns.py", "(before == after) / mass", "0", f"{ORDER}[HMTM-repeats]"),
    "a linked word's draw": ("scoring/ordered/links.py", "NO_DRAW * (link & copies_topic)", "0", f"{ORDER_HELDOUT}[PDLDA-1]"),
    "eta's Jacobian": ("gibbs/priors.py", " - (value.size - 1) * math.log(value.sum())", "", "test_order_geweke.py::test_learned_priors_leave_the_joint_invariant[TNG]"),
    "a sentence's first class": ("scoring/ordered/trellis.py", "if not opens[token]:", "if token:", f"{ORDER_HELDOUT}[HMMLDA-1]"),
    "hmtm's rows": ("scoring/ordered/steps.py", "path.states[token - 1] + 1 if token else 0", "0", f"{ORDER_HELDOUT}[HMTM-1]"),
    "pam's upper topic": ("families/structure/pam.py", "paths.scales[each] * paths.masses", "paths.masses", "test_structure_exact.py::test_pam_s_kernel_for_many_paths_matches_it_too[sentences]"),
    "pam's path": ("families/structure/pam_joint.py", "paths.alpha_totals[row] + seen", "paths.alpha_totals[row]", f"{STRUCTURE}[PAM-sentences]"),
    "gdlda's passes": ("families/structure/gdlda.py", " + passed[topic]", "", f"{STRUCTURE}[GDLDA-sentences]"),
    "a sentence's urn": ("families/structure/segments.py", "seen[topic] + 1, draws + 1", "seen[topic], draws + 1", f"{STRUCTURE}[LDSeg-documents]"),
    "the other segments": ("families/structure/ldseg.py", "rho[row] + draws[row]", "rho[row]", f"{STRUCTURE}[LDSeg-sentences]"),
    "ntseg's linked words": ("families/structure/segments.py", "and not drawn[token]:", "and not drawn[start]:", f"{STRUCTURE}[NTSeg-documents]"),
    "an urn's earlier draws": ("families/structure/urns.py", "(prior + earlier + new * guess)", "(prior + new * guess)", f"{STRUCTURE_HELDOUT}[PAM-1]"),
    "a stick's passes": ("families/structure/trees.py", "left - urns.counts[2 * topic]", "left", f"{STRUCTURE_HELDOUT}[GDLDA-1]"),
    "a sentence's guess": ("families/structure/trees.py", "= strength * urns.guess[first + topic]", "= 0", f"{STRUCTURE_HELDOUT}[LDSeg-1]"),
    "a linked word's count": ("families/structure/trees.py", "+= drawn[token]", "+= 1", f"{STRUCTURE_HELDOUT}[NTSeg-1]"),
    "the sticks' tables": ("gibbs/tallies.py", "tables[stick, side] += opened", "tables[stick, side] += opened > 0", "test_order_geweke.py::test_learned_priors_leave_the_joint_invariant[GDLDA]"),
    "the time's weight": ("families/supervised/times.py", "self.model.weight * np", "np", f"{RESPONSE}[TOT]"),
    "a ruled token's own use": ("gibbs/sparse_lda.py", "total(own) - 1", "total(own)", RULED),
    "the bound on other topics": ("gibbs/sparse_lda.py", "largest(most) + mixture.beta", "mixture.beta", RULED),
    "a linked word's time": ("families/phrases/tng.py", "tilted(mixture.dates, share, block)", "share", f"{RESPONSE}[NTOT]"),
    "a token's own square": ("gibbs/tilts.py", "(bend * -0.5)", "(bend * 0.0)", f"{RESPONSE}[SLDA]"),
    "the probit's winner": ("families/supervised/slda.py", "-_below(-drawn.max(1), ", "-_below(-drawn.max(1) + 9, ", f"{RESPONSE}[probit]"),
    "the hinge's shift": ("families/supervised/medlda.py", " + variances / cost", "", f"{RESPONSE}[MedLDA]"),
    "a paired word's pull": ("families/phrases/tng.py", "tilted(mixture.pull, onward, block)", "onward", f"{RESPONSE}[NgramMedLDA]"),
    "disclda's two priors": ("families/supervised/disclda.py", '["alpha"][sides]', '["alpha"][0]', f"{RESPONSE}[DiscLDA]"),
    "disclda's class shares": ("families/supervised/class_predictor.py", " + self._log_shares[:, None]", "", "test_response_exact.py::test_new_documents_match_enumeration[DiscLDA]"),
    "process's stick": ("gibbs/mixture.py", "= births.sticks[born], births.rests[born + 1]", "= births.rests[born], births.rests[born + 1]", f"{PROCESS}token_moves_alone_match_it[None]"),
    "split's jacobian": ("families/nonparametric/split_merge.py", " * (whole / shares[0]) * (whole / shares[1])", "", f"{PROCESS}splits_and_merges_alone_match_it[None]"),
    "nntm's new topic": ("families/phrases/pdlda.py", "(weights[np.uint64(topic)] * share)", "weights[np.uint64(topic)]", f"{PROCESS}draws_match_the_enumerated_posterior[NNTM]"),
    "ngramhdp's birth": ("families/phrases/collocation.py", "                open_topic(counts, mixture, mixture.births, topic)\n", "", f"{PROCESS}draws_match_the_enumerated_posterior[NgramHDP]"),
    "process's alpha in scoring": ("../models/nonparametric.py", 'parameters["alpha"] * parameters[GLOBAL_WEIGHTS]', "parameters[GLOBAL_WEIGHTS]", f"{PROCESS}held_out_scores_and_shares_match_enumeration[HDP]"),
    "sbtm's scaled totals": ("families/core/bundled_sbtm.py", '["gamma"].T)', '["gamma"])', f"{COVARIATES}draws_match_the_enumerated_posterior[sbtm-dense]"),
    "slopes' prior": ("gibbs/slopes.py", "energy + (point**2).sum(0) / 2, force", "energy + (point**2).sum(0) / 4, force", f"{COVARIATES}learned_slopes_and_priors_have_their_posterior[LDA]"),
    "scaled exposures": ("gibbs/scaled.py", "self.waits[name].T @ scales", "self.waits[name].T @ (0 * scales + 1)", f"{COVARIATES}learned_slopes_and_priors_have_their_posterior[SBTM]"),
    "precision's way back": ("gibbs/precision.py", " + log_chance(-move, *back) - log_chance(move, step, root)", "", f"{COVARIATES}the_step_in_precision_alone_keeps_its_posterior"),
    "unused labels": ("families/labeled/predictor.py", " - waits[:, None] * alpha", " - 0 * waits[:, None]", f"{COVARIATES}labeled_lda_sums_out_a_new_document_s_labels[0]"),
    "generic loss": ("families/variants/word_kernel.py", "(share * early < -gain)", "(share * early < 0)", f"{DECLARED}draws_match_the_enumerated_posterior[lda-heavy]"),
    "generic second draw": ("families/variants/step_kernel.py", " + (stays & (before == after))", "", f"{DECLARED}draws_match_the_enumerated_posterior[sbtm]"),
    "window's proposal": ("families/variants/step_kernel.py", "total -= math.log(window.chances[row, topics[row]])", "total -= 0.0", f"{DECLARED}a_transition_with_zeros_matches_enumeration"),
    "generic jacobian": ("families/variants/tracing.py", ", transform.log_abs_det_jacobian(free, value)", ", 0 * prior.log_prob(value)", f"{DECLARED}the_joint_distribution_is_kept[sage]"),
    "generic normalisers": ("families/variants/density.py", "summed(seated, True) + normalisers.sum(1)", "summed(seated, True) + normalisers.sum(1) / 2", f"{DECLARED}the_joint_distribution_is_kept[regressed]"),
    "generic response": ("families/variants/moves.py", "offered_level - level > ", "0 * level > ", f"{DECLARED}the_joint_distribution_is_kept[rated]"),
    "plsa's counts": ("families/baselines/plsa.py", "uses[cell] / chance", "1 / chance", "test_baselines.py::test_a_step_of_plsa_is_the_textbook_one"),
}  # fmt: skip
# How a test reports a wrong number, where it does not use `assert_mean_is`. A crash does not count.
COMPLAINTS = {
    "forward scale": "Not equal to tolerance",
    "em's draws": "Not equal to tolerance",
    "plsa's counts": "Not equal to tolerance",
    "svi's batch scale": "comparison failed",
    "nuts's concentration": "= abs(",
}


def watching(name):
    file, term, *_ = MUTANTS[name]
    return pytest.param(name, marks=pytest.mark.watches(ROOT / "inference" / file, term))


def test_each_term_and_each_test_is_still_there():
    for file, term, _, test in MUTANTS.values():
        assert (ROOT / "inference" / file).read_text().count(term) == 1, term
        name = test.partition("::")[2].partition("[")[0]
        assert f"def {name}(" in file_of(test).read_text()


def file_of(test):
    (file,) = TESTS.rglob(test.partition("::")[0])
    return file


@pytest.mark.slow
@pytest.mark.parametrize("mutant", [watching(name) for name in MUTANTS])
def test_a_dropped_term_is_caught(tmp_path, mutant):
    """The copy has the machine code too, so only the kernels that the term reaches are compiled."""
    file, term, replacement, test = MUTANTS[mutant]
    # The other worker may be writing bytecode or machine code, under a name that then vanishes.
    package, fleeting = tmp_path / "topiczoo", shutil.ignore_patterns("*.pyc*", "*.tmp.*")
    shutil.copytree(ROOT / "api", package, ignore=fleeting)
    for layer in ("common", "corpus", "models", "inference", "analysis", "evaluation", "reporting"):
        shutil.copytree(ROOT / layer, package / layer, ignore=fleeting)
    source = package / "inference" / file
    assert source.read_text().count(term) == 1
    source.write_text(source.read_text().replace(term, replacement))
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-n0",
            "-m",
            "",
            "-p",
            "no:cacheprovider",
            f"{file_of(test)}::{test.partition('::')[2]}",
        ],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert COMPLAINTS.get(mutant, "AssertionError: off by") in result.stdout, result.stdout
