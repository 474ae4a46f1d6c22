"""The fits of the models of time and labels."""

from ...results.fit import Fit
from ..phrases.fit import PhraseFit
from . import prediction, tables


class ResponseFit(Fit):
    """The fit of a model of time or labels."""

    predict = prediction.predict

    @property
    def finished(self) -> bool:
        """False for a run that was stopped before its predictions were calibrated."""
        is_calibrated = self.response is not None and self.response.calibration is not None
        return is_calibrated and super().finished


class TimeFit(ResponseFit):
    """The fit of TOT."""

    topic_times = tables.topic_times
    _topic_notes = tables.time_notes


class NTOTFit(TimeFit, PhraseFit):
    """The fit of NTOT."""

    phrases_by_period = tables.phrases_by_period


class LabelFit(ResponseFit):
    """The fit of SLDA, MedLDA or DiscLDA."""

    topic_weights = tables.topic_weights
    _topic_notes = tables.label_notes


class NgramMedLDAFit(LabelFit, PhraseFit):
    """The fit of NgramMedLDA."""
