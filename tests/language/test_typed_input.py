"""Files as people save and type them give the same game as a clean one."""

import pytest
from spec_reading import assert_same_tensors, game_of, row_of

import gamespec

CLEAN = """kind: matrix
actions: [coopérer, trahir]
payoffs:
  - [[-1, -1], [-3, 0.5]]
  - [[0.5, -3], [-2, -2]]
"""
HEAD = CLEAN.partition("payoffs")[0]

RETYPED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "trailing": CLEAN.replace("\n", " \t\n\t\n"),
    "no newline": CLEAN.rstrip(),
    "tab after colon": CLEAN.replace(": ", ":\t"),
    "no-break space": CLEAN.replace(" ", "\u00a0"),
    "zero-width space": CLEAN.replace("kind", "\u200bkind"),
    "minus sign": CLEAN.replace("-1", "\u22121").replace("-3", "\u20133"),
    "curly quotes": CLEAN.replace("trahir", "\u201ctrahir\u201d").replace("matrix", "\u2018matrix\u2019"),
    "markers": f"%YAML 1.2\n---\n{CLEAN}...\n",
    "empty second document": f"---\n{CLEAN}---\n",
    "spellings": CLEAN.replace("0.5]", "50%]").replace("[0.5", "[5e-1").replace("-3", "-6/2"),
    "leading zero": CLEAN.replace("-2,", "-02,").replace("-2]", "0 - 02]"),
    "expressions": CLEAN.replace("0.5]", "2^-1]").replace("[0.5", "[max(1/2, min(0,3))"),
    "tuples": HEAD + "payoffs:\n  - [(-1, -1), (-3,0.5)]\n  - [(1/2, -(1 + 2)), (-2, -2)]",
    "block tuples": HEAD + "payoffs:\n- - (-1, -1)\n  - -3, 0.5\n- (0.5, -3), (-2, -2)",
    "bare list": CLEAN.replace("[coopérer, trahir]", "coopérer, trahir"),
    "alias": CLEAN.replace("[-3,", "[&x -3,").replace("-3]", "*x]"),
    "empty settings": CLEAN + "params:\nhorizon: null\nexpect:\ndescription:\nversion: 1\n",
}


@pytest.mark.parametrize("name", RETYPED)
def test_retyped_text(name):
    assert_same_tensors(gamespec.loads(RETYPED[name]), gamespec.loads(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "dilemme.yaml").write_bytes(RETYPED["crlf"].encode(encoding))
    game = gamespec.load(tmp_path / "dilemme.yaml")
    assert game.name == "dilemme"
    assert game.reward.tolist() == [[-1, -1], [-3, 0.5], [0.5, -3], [-2, -2]]
    assert game.actions[0] == ("coopérer", "trahir")


def test_names_that_yaml_or_python_would_claim():
    game = game_of("""
        kind: matrix
        params: {lambda: 10, µ: 100}
        actions: [on, no, 1, 010, pass, go-left]
        rewards:
          on: count(on) + lambda * count(no)
          no: count(1)
          1: count('go-left') * µ
          010: count('010')
          pass: count(pass)
          go-left: 1e-3
    """)
    assert game.actions[0] == ("on", "no", "1", "010", "pass", "go-left")
    assert row_of(game, "start", "on", "no") == {("end", (11, 0)): 1}
    assert row_of(game, "start", "no", "1") == {("end", (1, 0)): 1}
    assert row_of(game, "start", "1", "go-left") == {("end", (100, 0.001)): 1}
    assert row_of(game, "start", "010", "pass") == {("end", (1, 1)): 1}


def test_merge_keys_and_brackets_inside_braces():
    game = game_of("""
        kind: markov
        actions: [a, b]
        start: {(0, 1): 1/3, (1,1): 2/3}
        states:
          (0, 1):
            - &usual {when: (a, a), reward: (1, 2), next: (1,1)}
            - {<<: *usual, when: [any, any], next: end}
          (1,1):
            - {next: end, reward: (3, max(4, 5))}
    """)
    assert sorted(game.start) == [1 / 3, 2 / 3]
    assert row_of(game, "(0, 1)", "a", "a") == {("(1,1)", (1, 2)): 1}
    assert row_of(game, "(0, 1)", "a", "b") == {("end", (1, 2)): 1}
    assert row_of(game, "(1,1)", "a", "b") == {("end", (3, 5)): 1}


def test_unbalanced_brackets_in_names_are_left_alone():
    game = game_of("{kind: matrix, actions: [sad(, glad], rewards: 0}")
    assert game.actions[0] == ("sad(", "glad")
