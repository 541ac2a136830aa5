name: rare-temptation
description: The chance to steal comes one stage in ten, so Eq. 5 prices it ten times too low.
source: This project's own example.
kind: markov
actions: [fair, steal]
start: {usual: 9/10, vault: 1/10}
states:
  usual:
    - {when: [fair, fair], reward: [2, 2], next: end}
    - {when: [any, any], reward: [0, 0], next: end}
  vault:
    - {when: [fair, fair], reward: [2, 2], next: end}
    - {when: [steal, fair], reward: [20, -20], next: end}
    - {when: [fair, steal], reward: [-20, 20], next: end}
    - {when: [steal, steal], reward: [0, 0], next: end}
horizon: 1
expect:  # closed forms, from the rules
  verdict: symmetric
  states: 2
  egalitarian: 2
  minimax: 0
  defection: 3.8
  k_formula: 1
  k: 9
