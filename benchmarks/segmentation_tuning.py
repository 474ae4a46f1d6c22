"""Fits the segmenters' constants, on the three dev lectures and every tenth clinical chapter.

Documents spliced from those chapters stand in for short segments. No test boundary is read.
"""

from itertools import product
from pathlib import Path

import numpy as np
import topiczoo as tz
from scipy.optimize import minimize
from segmentation_data import METHOD, MODELS, corpus_of, read
from sklearn.linear_model import LogisticRegression
from topiczoo.analysis.segmenting import calibration, cohesion, cuts
from topiczoo.analysis.segmenting.segmenter import Segmenter

from common import corpora_folder, show

# Of a boundary in the likelihood. The spliced ones are many and alike, and the lectures' few.
IMPORTANCE = {"spliced": 0.15, "clinical": 1.0, "lectures": 1.5}
FOLDS = 3  # one for each dev lecture
SCALES = np.array([0.1, 0.1, *[1] * (len(cohesion.WEIGHTS) - 2)])


def fitted(folder: Path, name: str, model: str) -> tuple[tz.Fit, list]:
    documents = read(folder, name)
    fit = tz.fit(MODELS[model], corpus_of(documents), METHOD, progress=False)
    return fit, [each for each in documents if each.part == "dev"]


def evidence_of(fit: tz.Fit, documents: list) -> list[tuple[cohesion.Evidence, list[int]]]:
    segmenter = Segmenter(fit, "cohesion", None, 0)
    passages = (segmenter.reader.one(each.sentences) for each in documents)
    found = (cohesion.Evidence.of(segmenter.predictions, passage) for passage in passages)
    return list(zip(found, (each.lengths for each in documents), strict=True))


def best_weights(sets: dict[str, list]) -> dict[str, float]:
    """By the likelihood of the true boundaries given their number, with a weak ridge."""

    def loss(values: np.ndarray) -> float:
        weights, total = (
            dict(zip(cohesion.WEIGHTS, values * SCALES, strict=True)),
            values @ values / 4,
        )
        for name, documents in sets.items():
            for evidence, lengths in documents:
                lattice, ends = evidence.lattice(weights), np.cumsum(lengths)
                ending, head, foot = lattice
                true = sum(
                    ending[end, size - 1]
                    if size <= ending.shape[1]
                    else head[end - size] + foot[end]
                    for end, size in zip(ends, lengths, strict=True)
                )
                total += IMPORTANCE[name] * (lattice.by_number(len(lengths))[-1, -1] - true)
        return total

    found = minimize(loss, 1.0 * (SCALES < 1), method="L-BFGS-B", tol=1e-5)
    return dict(zip(cohesion.WEIGHTS, (found.x * SCALES).round(3).tolist(), strict=True))


def best_calibration(by_family: dict[str, dict[str, list]]) -> dict[bool, tuple]:
    """A logistic regression over every gap, under weights that were fitted without its document."""
    rows: dict[bool, list] = {True: [], False: []}
    usual = dict(cohesion.WEIGHTS)
    for fold in range(FOLDS):
        rest = {
            name: [each for number, each in enumerate(documents) if number % FOLDS != fold]
            for name, documents in by_family["LDA"].items()
        }
        cohesion.WEIGHTS.update(best_weights(rest))
        for (family, sets), name, is_given in product(by_family.items(), IMPORTANCE, rows):
            for evidence, lengths in sets[name][fold::FOLDS]:
                posterior = evidence.probabilities(len(lengths) if is_given else None)
                is_true = np.isin(np.arange(1, sum(lengths)), np.cumsum(lengths))
                features = calibration.features(posterior, MODELS[family].unit == "sentence")
                rows[is_given].append((features, is_true, np.full(len(is_true), IMPORTANCE[name])))
    cohesion.WEIGHTS.update(usual)
    regression, found = LogisticRegression(C=10, fit_intercept=False, max_iter=1000), {}
    for is_given, own in rows.items():
        regression.fit(*map(np.concatenate, zip(*own, strict=True)))
        found[is_given] = tuple(regression.coef_[0].round(2).tolist())
    return found


def errors(sets: dict[str, list], cut) -> dict[str, str]:  # noqa: ANN001
    """Mean Pk, and the segments for each true one."""
    row = {}
    for name, documents in sets.items():
        pairs = [(true, np.diff([0, *cut(own, true), sum(true)])) for own, true in documents]
        ratio = sum(len(own) for _, own in pairs) / sum(len(true) for true, _ in pairs)
        single = np.mean(np.concatenate([own for _, own in pairs]) == 1)
        row[name] = f"{np.mean([tz.pk(*pair) for pair in pairs]):.3f} x{ratio:.2f} {single:.0%}"
    return row


if __name__ == "__main__":
    folder, rows = corpora_folder(__doc__), []
    families = "SBTM+", "SBTM", "LDA"
    fits = {(f, name): fitted(folder, name, f) for f, name in product(families, IMPORTANCE)}
    by_family = {f: {name: evidence_of(*fits[f, name]) for name in IMPORTANCE} for f in families}
    sets = by_family["LDA"]
    print("In use:", cohesion.WEIGHTS, "\nFitted:", weights := best_weights(sets))
    cohesion.WEIGHTS.update(weights)
    print("Calibration:", best_calibration(by_family))
    print("Cells are Pk, segments for each true one, and the share that are one sentence long.")

    def given(own: cohesion.Evidence, true: list[int]) -> np.ndarray:
        return cuts.fewest_errors(own.probabilities(len(true)), len(true))

    show([{"topics of": f} | errors(by_family[f], given) for f in families])
    for trust in (0.5, 0.65, 0.8, 1.0):
        scale = trust / cohesion.TRUST["sentence"]
        scaled = {
            name: [(own._replace(logs=scale * own.logs), true) for own, true in documents]
            for name, documents in by_family["SBTM"].items()
        }
        found = errors(scaled, lambda own, _: cuts.likely_peaks(own.probabilities(None)))
        rows.append({"setting": f"SBTM, trust {trust}, inferred"} | found)
    for cuts.EXACTNESS in (0.001, 0.02, 0.05, 0.1, 0.3):
        rows.append({"setting": f"exactness {cuts.EXACTNESS}"} | errors(sets, given))
    for odds in ((-4, 0.3), (-3.5, 0.6), (-3, 0.6), (-2, 0.6), (-2.5, 0.8), (-2, 0.9)):
        found = errors(
            sets, lambda own, _, odds=odds: cuts.likely_peaks(own.probabilities(None, odds))
        )
        expected = [
            sum(own.probabilities(None, odds).sum() + 1 for own, _ in each)
            / sum(len(true) for _, true in each)
            for each in sets.values()
        ]
        rows.append({"setting": f"odds {odds}, expecting {np.round(expected, 2)}"} | found)
    for window, is_given in product((None, 2, 5, 10, 20, 40), (True, False)):

        def tiled(own: tuple, true: list[int], window=window, is_given=is_given) -> np.ndarray:  # noqa: ANN001
            number = len(true) if is_given else None
            return tz.segment(*own, number, method="tiling", window=window).segments["first"][1:]

        documents = {
            name: [((fit, each.sentences), each.lengths) for each in dev]
            for name in IMPORTANCE
            for fit, dev in [fits["LDA", name]]
        }
        label = f"tiling, window {window}, {'given' if is_given else 'inferred'}"
        rows.append({"setting": label} | errors(documents, tiled))
    show(rows)
