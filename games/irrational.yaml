name: irrational
description: A zero-sum game with rational data and the value (2 sqrt(13) - 4) / 3.
source: No publication; its value has a closed form.
kind: markov
actions: [first, second]
start: play
states:
  play:
    - {when: [first, first], reward: [1, -1], next: play}
    - {when: [second, second], reward: [3, -3], next: play}
    - {when: [any, any], next: end}
discount: 1/2
expect:  # closed form
  verdict: asymmetric
  states: 1
  egalitarian: [(2 * sqrt(13) - 4) / 3, (4 - 2 * sqrt(13)) / 3]
  minimax: [(2 * sqrt(13) - 4) / 3, (4 - 2 * sqrt(13)) / 3]
