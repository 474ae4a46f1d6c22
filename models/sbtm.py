"""The sentence-based topic model."""

from dataclasses import dataclass

from .markov_model import MarkovModel


@dataclass(frozen=True)
class SBTM(MarkovModel):
    """One topic a sentence, in a Markov chain that is each document's own (Sari 2014).

    Attributes:
        alpha: Concentration of the first sentence's topic: a number, or one for each topic.
            Only its proportions matter.
        beta: Concentration of each topic's words.
        gamma: Concentration of each document's transition rows: a number, or a topic by topic
            matrix. A prior left as None is learned.
    """

    unit = "sentence"
