"""What the user asks of a model, besides the roles of its columns."""

from dataclasses import dataclass, field

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Plan:
    """The options of `train`, parsed.

    Attributes:
        states: The numbers of states to choose from; with labels, the number for each label.
        covariance: "full" or "diagonal", for the Gaussian features.
        covariates_on: What has covariates: "transitions", "means" and "start", or some of them.
        on_arrival: Whether a row's covariates are those of the transition into it.
        stationary: Whether sequences start in the stationary distribution.
        spacing: "steps", "continuous", or "auto" to choose.
        allowed: The only transitions, by the names of their states. None are listed to allow all.
        absorbing: The states that are never left.
        deaths: The absorbing states that are recorded at the very time they are entered.
        misclassified: Each true state, with another that it may be recorded as.
        errors: Whether the summary has standard errors. None leaves them out if they are slow.
        seed: The random seed.
    """

    states: range | None = None
    covariance: str = "full"
    covariates_on: tuple[str, ...] = ()
    on_arrival: bool = False
    stationary: bool = False
    spacing: str = "auto"
    allowed: Pairs = field(default_factory=list)
    absorbing: list[str] = field(default_factory=list)
    deaths: list[str] = field(default_factory=list)
    misclassified: Pairs = field(default_factory=list)
    errors: bool | None = None
    seed: int = 0

    @property
    def is_restricted(self) -> bool:
        """Whether some transitions are ruled out."""
        return bool(self.allowed or self.absorbing or self.deaths)
