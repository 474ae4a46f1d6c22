"""Tiny corpora from a declaration, with all the sampler's hidden state, for Geweke's test."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpyro import handlers

from ....common.errors import InputError
from ....corpus.design import MissingColumn
from ....corpus.tokens import Tokens, first_members, owners
from ....corpus.variables import Variable
from ....models.base import Model
from ....models.columns import with_columns
from ....models.convention import reading
from ....models.declaring import declaring
from ....models.documents import Documents
from ....models.parts import WORDS, is_response
from ....models.prior_draws import draw_sites
from ....models.seeds import NO_SEEDS
from ...gibbs.shard import Progress, Shard
from ...gibbs.sources import History, Rates
from .moves import log_dirichlet
from .position import Phase, Sites
from .program import Program
from .terms import Terms, urn
from .tracing import Supplier, Values, compiled
from .wiring import Wiring, terms_in

_SENTENCES, _LENGTHS = (3, 1, 4), (2, 3, 1, 2)  # of the documents and the sentences, in turn
_DOCUMENTS, _DOCUMENTS_WITH_COLUMNS, _STEPS = 3, 12, (0.1, 1.0)


class Simulator:
    def __init__(
        self, model: Model, num_words: int, metadata: Any, rng: np.random.Generator
    ) -> None:
        model, table = _with_metadata(model, num_words, metadata, rng)
        sentences = np.resize(_SENTENCES, len(table))
        lengths = np.resize(_LENGTHS, sentences.sum())
        tokens = Tokens.without_text(np.zeros(lengths.sum()), lengths, sentences)
        tokens = tokens.with_inputs(
            model._columns.inputs(table) if model._columns.designs else None
        )
        self._blank = replace(Documents.of(tokens, num_words).read_by(model), words=None)
        with declaring():
            trace = draw_sites(model, self._blank, 0)
        # Any responses get columns, which each simulation fills.
        self._responses = [name for name, site in trace.items() if is_response(site)]
        self._given = np.zeros((len(table), 0)) if tokens.inputs is None else tokens.inputs
        if self._responses:
            tokens = self._with_responses(tokens, {n: trace[n]["value"] for n in self._responses})
            variables = tuple(Variable(name, "number") for name in self._responses)
            examples = tuple(map(tuple, np.asarray(tokens.inputs).tolist()))
            model = with_columns(
                model, model._columns._replace(responses=variables, examples=examples)
            )
        self._tokens, self._model = tokens, model
        # With room in the counts for any words.
        program = Program.of(model, tokens, num_words, NO_SEEDS)
        self._program = replace(program, word_counts=np.full(num_words, len(tokens.words)))

    def from_prior(self, rng: np.random.Generator) -> Values:
        with declaring():
            trace = draw_sites(self._model, self._blank, int(rng.integers(2**62)))
        wiring = self._program.wiring
        values = {name: np.asarray(trace[name]["value"]) for name in wiring.sites}
        for name in wiring.simplexes:
            values[name] = values[name].clip(1e-300, 1 - 1e-16)
        free = dict(self._program.first_sites(values).free)
        hamiltonian = {n for n, kind in self._program.kinds.items() if kind == "Hamiltonian"}
        for name in sorted(wiring.simplexes & hamiltonian):  # their constants move too
            free[name] = free[name] + rng.standard_normal((*free[name].shape[:-1], 1))
        return free

    def swept(self, free: Values, sweeps: int, rng: np.random.Generator) -> tuple[Values, Any, Any]:
        """Simulates all else, and sweeps. Gives the sites, and figures from before and after."""
        program, wiring = self._program, self._program.wiring
        sites = _untuned(free, program, np.exp(rng.uniform(*np.log(_STEPS))))
        terms = program.standing(sites).terms
        shapes = _collapsed_shapes(self._model.num_topics, program.data)
        drawn = {
            site: np.exp(log_dirichlet(np.broadcast_to(terms[urn(term)], shapes[term]), rng))
            for term, site in wiring.collapsed
        }
        key = rng.integers(2**32, size=2, dtype=np.uint32)
        words, topics, responses, whole = _simulated(wiring, free, drawn, self._blank, key)
        tokens = replace(self._tokens, words=words.astype(np.uint32))
        if responses:
            tokens = self._with_responses(tokens, responses)
            program = replace(program, data=replace(program.data, inputs=tokens.inputs))
        progress = _hidden_state(
            tokens, self._model.unit, topics[:-1].astype(np.uint16), whole, rng
        )
        group, now = program.group_at(tokens, progress, terms), program.standing(sites)
        before = self._figures(tokens, progress, program.log_joint(group, now))
        for number in range(sweeps):
            now = program.sweep(group, now, number, Phase.SAMPLING, rng)
        (progress,) = group.read(Shard.current)
        return (
            now.sites.free,
            before,
            self._figures(tokens, progress, program.log_joint(group, now)),
        )

    def _with_responses(self, tokens: Tokens, responses: Values) -> Tokens:
        columns = [np.asarray(responses[name], float) for name in self._responses]
        return tokens.with_inputs(np.column_stack([self._given, *columns]))

    def _figures(self, tokens: Tokens, progress: Progress, log_joint: float) -> dict[str, float]:
        topics, routes = progress.topics, progress.arrays["routes"]
        steps = tokens.steps(self._model.unit)
        by_token, stays = topics.repeat(np.diff(steps.token_offsets)), topics == np.roll(topics, 1)
        is_later, same = ~first_members(steps.document_offsets), by_token == by_token[:, None]
        documents = owners(tokens.document_token_offsets)
        figures = {
            "the log joint": np.arcsinh(log_joint / 10),
            "the steps that keep their topic": stays[is_later].sum(),
            "the steps to the next topic": (np.diff(topics.astype(int)) == 1)[is_later[1:]].sum(),
            "the steps that draw": progress.arrays["drawn"].sum(),
            "the steps in topic 0": np.sum(topics == 0),
            "the copies of a word that agree": same[tokens.words == tokens.words[:, None]].sum(),
            "the tokens of a document that agree": same[documents == documents[:, None]].sum(),
        }
        return figures | {
            f"the tokens on route {n}": np.sum(routes.clip(0, 4) == n) for n in range(5)
        }


def _with_metadata(
    model: Model, num_words: int, metadata: Any, rng: np.random.Generator
) -> tuple[Model, pd.DataFrame]:
    def read(table: pd.DataFrame) -> Model:
        return reading(model, table, np.ones(len(table), bool), num_words, with_responses=False)

    if metadata is not None:
        return read(table := pd.DataFrame(metadata)), table
    table = pd.DataFrame(index=range(_DOCUMENTS))
    while True:
        try:
            return read(table), table
        except InputError as missing:
            if not isinstance(missing, MissingColumn):
                if table.columns.empty:
                    raise
                problem = "Made-up columns do not suit this model. Give a small table as metadata."
                raise InputError(problem) from missing
            # Few values suit a group, and being positive suits a logarithm.
            table = table.reindex(range(_DOCUMENTS_WITH_COLUMNS))
            table[missing.name] = rng.permutation(np.resize([1.0, 2.0], len(table)))


def _untuned(free: Values, program: Program, step: float) -> Sites:
    """Tuning would make a move depend on where its chain has been."""
    masses, steps = {}, {}
    for names in (move.names for move in program.moves if move.kind == "Hamiltonian"):
        rows = program.data.num_documents if names[0] in program.wiring.local else 1
        width = sum(free[name].size for name in names) // rows
        masses[names[0]], steps[names[0]] = (
            np.ones((rows, width)),
            np.full(rows, step / width**0.25),
        )
    return Sites(free, masses, steps)


def _collapsed_shapes(size: int, data: Documents) -> dict[str, tuple[int, ...]]:
    count = data.num_documents
    return {"theta": (count, size), "pi": (count, size, size), "topics": (size, data.num_words)}


@compiled(0)
def _simulated(wiring: Wiring, free: Values, drawn: Values, data: Documents, key: Any) -> tuple:
    story = handlers.substitute(Supplier(free, wiring.collapsed_sites)(wiring.model.declare), drawn)
    trace = handlers.trace(handlers.seed(story, jax.random.wrap_key_data(key))).get_trace(data)
    responses = {name: site["value"] for name, site in trace.items() if is_response(site)}
    return trace[WORDS]["value"], trace[WORDS]["intermediates"][0], responses, terms_in(trace)


def _hidden_state(
    tokens: Tokens, unit: str, topics: np.ndarray, terms: Terms, rng: np.random.Generator
) -> Progress:
    """The flags and routes, from their exact conditional given every site. It uses no kernel."""
    steps, words = tokens.steps(unit), tokens.words
    owner, drawn = owners(steps.document_offsets), first_members(steps.document_offsets)
    if "pi" not in terms:
        epsilon = terms["epsilon"][owner] if "epsilon" in terms else 1.0
        again, kept = (
            epsilon * terms["theta"][owner, topics],
            (1 - epsilon) * (topics == np.roll(topics, 1)),
        )
        drawn = drawn | (rng.random(len(topics)) * (again + kept) >= kept)
    by_token, owner = (
        topics.repeat(np.diff(steps.token_offsets)),
        owners(tokens.document_token_offsets),
    )
    weights, own = np.zeros((3, len(words))), terms["own"][owner] if "own" in terms else 1.0
    rate = terms["background_rate"][by_token] if "background" in terms else 0.0
    weights[0] = own * (1 - rate) * terms["topics"][by_token, words]
    if "background" in terms:
        weights[1] = own * rate * terms["background"][words]
    if "repeat" in terms:
        history = History.of(words, tokens.document_token_offsets, terms["topics"].shape[1])
        per_copy = Rates(0.0, *terms["repeat"]).per_copy(history.longest)
        weights[2] = per_copy[history.positions()] * history.copies
    for name, table in (("topic_weights", "topics"), ("other_weights", "other_words")):
        if name in terms:
            weights = np.vstack([weights, terms[name][owner].T * terms[table][:, words]])
    edges = weights.cumsum(0)
    routes = (edges[:-1] < rng.random(len(words)) * edges[-1]).sum(0)
    return Progress(topics, {"drawn": drawn, "routes": routes.astype(np.uint16)})
