import json

import pytest

import gamespec

HOSTILE = {
    "name": "<script>window.hit=1</script> $x$ Zoë",
    "description": "</style><img src=x onerror=window.hit=1> $\\frac{",
    "players": ["=1+1", "</text></svg><script>window.hit=1</script> and a name that goes on and on"],
    "actions": ["_$x$ & {{ 7 * 7 }}", '"><b id="injected">'],
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def hostile():
    """The prisoner's dilemma, compared under names that look like markup, formulas and mathematics."""
    spec = HOSTILE | {"kind": "matrix", "symmetric_payoffs": [[-1, -3], [0, -2]]}
    return gamespec.compare(gamespec.loads(json.dumps(spec)), seeds=3, stages=1000)


@pytest.fixture(scope="session")
def ring():
    spec = "{kind: ring, lanes: 2, length: 4, max_speed: 2, cars: 2, collision_reward: -10, horizon: 4}"
    return gamespec.compare(gamespec.loads(spec), seeds=2, stages=300)
