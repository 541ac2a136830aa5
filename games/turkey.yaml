name: turkey
description: A risky short cut along each side, and a shared goal in the middle.
source: Sodomka, Hilliard, Littman and Greenwald, Coco-Q (ICML 2013)
kind: grid
players: [A, B]
map: |
  a.b
  .$.
  ...
  A.B
cells:
  $: {reward: 100}
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
move_reward: -1
barriers:
  - {between: [[3, 0], [2, 0]], pass: 1/2}
  - {between: [[3, 2], [2, 2]], pass: 1/2}
discount: 0.95
expect:  # from an independent implementation, with SciPy's HiGHS; the paper reports 83.55 and 43.20
  verdict: symmetric
  states: 91
  egalitarian: 83.550030
  minimax: 43.198750
