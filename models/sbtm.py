"""The sentence-based topic model."""

from dataclasses import dataclass

from .markov_model import MarkovModel
from .prevalence import PrevalenceModel
from .sourced import SourcedModel


@dataclass(frozen=True)
class SBTM(MarkovModel, SourcedModel, PrevalenceModel):
    """One topic a sentence, in a Markov chain that is each document's own (Sari 2014).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of the first sentence's topic: a number, or one for each topic.
            Only its proportions matter.
        beta: Concentration of each topic's words.
        gamma: Concentration of each document's transition rows: a number, or a topic by topic
            matrix. A prior left as None is learned.
        background: Let a word come from one distribution that all documents share.
        repeats: Let a word repeat an earlier word of its document.
        background_rate: The probability that a word that is no repeat comes from the background: a
            number, or one for each topic.
        background_beta: Concentration of the background's words. None learns it.
        background_strength: The most that the background's prior adds for the words that would lead
            many topics, as a share of the corpus's tokens.
        repeat_rate: The probability of a repeat, far into a document.
        repeat_delay: The number of tokens after which a repeat has half that probability.
        prevalence: A formula over the corpus's metadata, such as `"party + bs(year, df=6)"`. Its
            covariates scale each document's prior over the topics.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.SBTM(10), corpus).transitions()
    """

    unit = "sentence"
