"""The paper's tables I to III as Markdown, with its published figures beside ours."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from snapnav_bringup.benchmark.outcome import Outcome
from snapnav_bringup.reproduction.models import COMMANDERS, CONTROLLERS

Summary = Mapping[str, Any]

_PUBLISHED = {
    "allsum": "50.2, 54.4",
    "hardatt": "60.0, 61.6",
    "reinforce": "72.7, 74.2",
    "metric": "70.2, 73.6",
    "combined": "71.2, 74.9",
    "ddpg": "3.4, 64.8, 31.8",
    "rdpg": "60.9, 2.5, 36.6",
    "drqn": "85.0, 4.7, 10.3",
}
_CHANGED = (
    ("SnapNav: Combined, fine-tuned DRQN", "combined drqn-combined", "80, 24.29, 6"),
    ("SimOnly", "default simonly", "40, 20.19, 6"),
    ("dense teach and repeat", "default dense", "20, 18.32, 326"),
    ("the shipped default", "default default", ""),
)
_OUTCOMES = [outcome.replace("_", " ") for outcome in Outcome]


def tables(scores: Mapping[str, Summary]) -> str:
    """Figures are percentages, with 95% Wilson intervals."""
    episodes, changed = scores["paper default default"]["episodes"], scores["changed default default"]
    commanders = [
        (title, *(_share(scores[f"paper {name} {by}"]) for by in ("drqn", f"drqn-{name}")), _PUBLISHED[name])
        for name, title in COMMANDERS.items()
    ]
    commanders.append(("the shipped default, with its pilot", _share(scores["paper default default"]), "", ""))
    controllers = [
        (title, *(_share(scores[f"paper oracle {name}"], outcome) for outcome in Outcome), _PUBLISHED.get(name, ""))
        for name, title in {**CONTROLLERS, "default": "the shipped pilot"}.items()
    ]
    baselines = [
        (
            title,
            _share(score := scores[f"changed {key}"]),
            *(f"{score[mean]:.1f}" for mean in ("mean_driven_m", "mean_images")),
            published,
        )
        for title, key, published in _CHANGED
    ]
    return "\n".join(
        (
            f"Table I. Success in {episodes} episodes of `paper`, in percent.\n",
            _table(("commander", "DRQN", "fine-tuned DRQN", "published"), commanders),
            f"Table II. The same {episodes} episodes, with the oracle commander.\n",
            _table(("controller", *_OUTCOMES, "published success, crash, timeout"), controllers),
            "Table III. {episodes} episodes of `changed`, of {mean_length_m:.1f} m on average.\n".format(**changed),
            _table(("method", "success", "metres driven", "images", "published, from five real drives"), baselines),
        )
    )


def _share(summary: Summary, outcome: Outcome = Outcome.SUCCESS) -> str:
    low, high = summary["intervals"][outcome]
    return f"{100 * summary[outcome] / summary['episodes']:.1f} ({100 * low:.1f}\N{EN DASH}{100 * high:.1f})"


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))
