"""Chang and others' (2009) two tests of whether people can make sense of topics."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.tables import highest
from ...analysis.words import used_words
from ...common.checks import check_integer, check_seed, listing
from ...common.display import card, counted
from ...common.errors import InputError
from ...common.names import NAMES
from ...corpus.corpus import Corpus, check_corpus, check_order
from ...corpus.export import unguarded
from ...corpus.formats.layout import Layout
from ...corpus.formats.tables import read_table
from ...corpus.passages import document_text
from ...inference.results.fit import Fit, check_fit

_OWN_WORDS, _HIGH_RANK, _TOPIC_WORDS, _OWN_TOPICS = 5, 10, 8, 3
_CHARACTERS, _LEAST_SHARE = 1500, 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class Intrusion:
    """Questions for people to answer, and their key. The same fit and seed give the same ones.

    Attributes:
        sheet: By `question`: its options, and a blank `answer` for the number of the intruder.
            Give each reader a copy from `tz.export`. It does not give the answers away.
        key: By `question`: the `topic` or the document's `id` that it is about, and the `intruder`.

    Example:
        >>> tz.export(tz.word_intrusion(fit).sheet, "sheet.xlsx")
    """

    sheet: pd.DataFrame
    key: pd.DataFrame
    _shares: np.ndarray | None = None  # (questions, options) of the document, in a test of topics

    def score(self, answers: Any) -> pd.DataFrame:
        """How often readers found the intruder.

        Args:
            answers: A filled sheet, as a table or a file, or a list with one from each reader. An
                answer is an option's number, or the option itself. A blank one is left out.

        Returns:
            By topic, or by document: the number of `answers`, the share that were right
            (`precision`), and the share that guessing would give (`chance`). A test of topics adds
            `log_odds`: the mean log of the intruder's share of the document over that of the chosen
            topic, which is 0 at best. `attrs["precision"]` is over all the answers.

        Example:
            >>> test = tz.word_intrusion(fit)
            >>> test.score(test.sheet.assign(answer=1))
        """
        sheets = [answers] if isinstance(answers, str | PathLike | pd.DataFrame) else answers
        if not isinstance(sheets, Iterable) or not (found := list(map(self._chosen, sheets))):
            raise InputError("Give a filled sheet, as a table or a file, or a list of them.")
        if (chosen := pd.concat(found)).empty:
            raise InputError("No question has an answer. Put each in the column 'answer'.")
        key = self.key.loc[chosen.index]
        about, rows = key.columns[0], pd.DataFrame({"precision": chosen == key["intruder"]})
        if self._shares is not None:
            logs, each = np.log(self._shares[chosen.index - 1]), np.arange(len(chosen))
            rows["log_odds"] = logs[each, key["intruder"] - 1] - logs[each, chosen - 1]
        groups = rows.groupby(key[about], sort=about == "topic")
        table = groups.mean().assign(chance=1 / len(self._options))
        table.insert(0, "answers", groups.size())
        table.attrs = self.key.attrs | {"precision": float(rows["precision"].mean())}
        return table

    def __repr__(self) -> str:
        return f"<Intrusion: {counted(len(self.sheet), 'question')}>"

    def _repr_html_(self) -> str:
        return card("Which option does not belong?", self.sheet)

    @property
    def _options(self) -> list[str]:
        return [name for name in self.sheet if name.startswith("option_")]

    def _chosen(self, filled: Any) -> pd.Series:
        """By question, the number of the option that was chosen."""
        name = repr(Path(filled).name) if isinstance(filled, str | PathLike) else "The table"
        if isinstance(filled, str | PathLike):
            filled = read_table(Path(filled), Layout())
        if not isinstance(filled, pd.DataFrame):
            raise InputError(f"A filled sheet is a table or a file, not {filled!r:.40}.")
        table = (filled if "question" in filled else filled.reset_index()).map(_as_text)
        table = table.rename(columns=lambda each: str(each).strip().lower())
        if missing := [each for each in ("question", "answer") if each not in table]:
            raise InputError(f"{name} lacks the column {listing(missing)}.")
        table, chosen = table[table["answer"] != ""], {}
        by_number = {str(number): number for number in self.sheet.index}
        for _, row in table.iterrows():
            if (question := by_number.get(row["question"])) is None or question in chosen:
                raise InputError(
                    f"{name} has an unknown or repeated question, {row['question']!r}."
                )
            options = list(map(_as_text, self.sheet.loc[question, self._options]))
            # A spreadsheet may rewrite one that looks like a date or a truth value.
            named = zip(self._options, options, strict=True)
            if sum(row.get(column, own) != own for column, own in named) > 1:
                raise InputError(
                    f"{name} has other options for question {question}. Make the test again with "
                    "the fit, the settings and the seed that gave that sheet."
                )
            known = {own: at for at, own in enumerate(options, 1)}
            known |= {f"{prefix}{at}": at for at in known.values() for prefix in ("", "option_")}
            if row["answer"] not in known:
                raise InputError(
                    f"{name} answers question {question} with {row['answer']!r:.40}. Give a number "
                    f"from 1 to {len(options)}, or leave it blank."
                )
            chosen[question] = known[row["answer"]]
        return pd.Series(chosen, pd.Index(list(chosen), int), int)


def _as_text(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    return unguarded(str(cell)).strip().casefold().removesuffix(".0")


def word_intrusion(fit: Fit, *, per_topic: int = 3, seed: int = 0) -> Intrusion:
    """A sheet that shows a topic's five likeliest words and an intruder, for people to pick it out.

    The intruder is among another topic's ten likeliest words, and in the less likely half of this
    topic's. Readers of a coherent topic find it, where guessing would one time in six.

    Args:
        fit: The result of `tz.fit`.
        per_topic: The questions on each topic. Each has another intruder.
        seed: Fixes the intruders and the order.

    Returns:
        An `Intrusion`, with its `sheet`, its `key`, and `score` for the answers.

    Example:
        >>> tz.word_intrusion(fit).sheet
    """
    check_fit(fit)
    check_integer("per_topic", per_topic)
    check_seed(seed)
    rng, table, questions = np.random.default_rng(seed), fit._topic_word, []
    tops = highest(table, _HIGH_RANK)
    for place, topic in enumerate(fit._topics()):
        others = np.setdiff1d(np.delete(tops, place, 0), tops[place])
        others = others[np.argsort(table[place, others], kind="stable")]
        # Where too few are unlikely enough, the least likely stand in.
        count = max(np.sum(table[place, others] <= np.median(table[place])), per_topic)
        if len(others) < per_topic or tops.shape[1] < _OWN_WORDS:
            raise InputError(
                f"Topic {topic} has too few possible intruders. "
                "Fit more topics, or ask for fewer questions."
            )
        for intruder in rng.choice(others[:count], per_topic, replace=False):
            words = [fit.vocabulary[each] for each in (intruder, *tops[place, :_OWN_WORDS])]
            questions.append((topic, words))
    test = _shuffled(questions, "topic", rng)[0]
    test.key.attrs = {NAMES: fit._given_names} if fit._given_names else {}
    return test


def topic_intrusion(fit: Fit, corpus: Corpus, *, documents: int = 30, seed: int = 0) -> Intrusion:
    """A sheet that shows a document, its three main topics and an intruder, for people to find.

    A topic is shown as eight words, never by its name. The intruder is from the half of the topics
    that the document uses least. Of a long document, the first 1,500 characters are shown, and the
    topics are those of that part.

    Args:
        fit: The result of `tz.fit`, with at least four topics.
        corpus: The documents to choose from.
        documents: How many to choose, at random.
        seed: Fixes the documents, the intruders and the order.

    Returns:
        An `Intrusion`, with its `sheet`, its `key`, and `score` for the answers.

    Example:
        >>> tz.topic_intrusion(fit, train).sheet
    """
    check_fit(fit)
    check_corpus(corpus)
    check_order(corpus, "topic_intrusion")
    check_integer("documents", documents)
    check_seed(seed)
    if fit.num_topics <= _OWN_TOPICS:
        raise InputError(f"This test needs at least {_OWN_TOPICS + 1} topics.")
    rng, usable = (
        np.random.default_rng(seed),
        np.diff(fit._words_of(corpus).tokens.document_token_offsets) > 0,
    )
    if not len(chosen := rng.permutation(np.flatnonzero(usable))[:documents]):
        raise InputError("The topics know none of this corpus's words.")
    texts = [" ".join(document_text(corpus, at)[0].split()) for at in chosen]
    texts = [
        text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS].rsplit(' ', 1)[0]} …"
        for text in texts
    ]
    shares = np.vstack([fit._text_shares(text).to_numpy() for text in texts])[:, : fit.num_topics]
    words, questions, own_shares = used_words(fit, _TOPIC_WORDS).map(", ".join).to_numpy(), [], []
    for at, row in zip(chosen, shares, strict=True):
        order = np.argsort(-row, kind="stable")
        topics = [rng.choice(order[max(len(order) // 2, _OWN_TOPICS) :]), *order[:_OWN_TOPICS]]
        questions.append((corpus.ids[at], words[topics].tolist()))
        own_shares.append(row[topics].clip(_LEAST_SHARE))
    test, order, arrangements = _shuffled(questions, "id", rng)
    test.sheet.insert(0, "text", [texts[at] for at in order])
    return replace(test, _shares=np.take_along_axis(np.array(own_shares)[order], arrangements, 1))


def _shuffled(
    questions: list[tuple[Any, list[str]]], about: str, rng: np.random.Generator
) -> tuple[Intrusion, np.ndarray, np.ndarray]:
    """Each question has its intruder first. Also gives their order, and that of their options."""
    order, size = rng.permutation(len(questions)), len(questions[0][1])
    arrangements = rng.permuted(np.tile(np.arange(size), (len(order), 1)), axis=1)
    index = pd.RangeIndex(1, len(order) + 1, name="question")
    options = np.take_along_axis(
        np.array([questions[at][1] for at in order], object), arrangements, 1
    )
    sheet = pd.DataFrame(options, index, [f"option_{at}" for at in range(1, size + 1)])
    key = {about: [questions[at][0] for at in order], "intruder": arrangements.argmin(1) + 1}
    return Intrusion(sheet.assign(answer=""), pd.DataFrame(key, index)), order, arrangements
