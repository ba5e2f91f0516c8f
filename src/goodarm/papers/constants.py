"""The hardness constants of the published instances."""

from goodarm import theory
from goodarm.goals import Above
from goodarm.simulation.published import setting


def constants(instance: str) -> dict[str, float | None]:
    """Return the columns of Jourdan and Réda's Table 4. Like the paper's equation 24, it gives binary arms σ = 1."""
    goal, means, sigma, _ = setting(instance)
    assert isinstance(goal, Above)
    found = theory.hardness(means, goal.threshold, sigma=sigma or 1)
    return {key: getattr(found, key) for key in ("h1", "h_theta", "easiest_good", "hardest_good", "uniform")}


def pkgai_prior(instance: str) -> float:
    """Return what equation 24 tells PKGAI: H₁ if no arm is good, and else K/Δ̂²."""
    goal, means, _, _ = setting(instance)
    assert isinstance(goal, Above)
    prior = constants(instance)["uniform" if max(means) >= goal.threshold else "h1"]
    assert prior is not None
    return prior
