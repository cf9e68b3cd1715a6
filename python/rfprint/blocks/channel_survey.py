"""The survey as a block."""

from pathlib import Path

from ..classifier.model import Classifier, load_classifier
from ..classifier.survey.engine import SurveyEngine
from .runtime.engine_block import EngineBlock


class channel_survey(EngineBlock):
    """Sends a dictionary on "channels" for each ZigBee, WiFi and BLE channel heard so far, after
    every `interval` seconds of signal and when the input ends. It follows retunes."""

    def __init__(
        self,
        sample_rate: float,
        center_frequency: float | None = None,
        interval: float = 5,
        model: str | Path | Classifier | None = None,
        live: bool = False,
    ) -> None:
        engine = SurveyEngine(load_classifier(model), interval)
        super().__init__(
            "channel_survey", engine, ["channels"], sample_rate, center_frequency, live
        )
        self.on_stretch(lambda stretch: None if stretch.start else engine.forget())  # A new run.
