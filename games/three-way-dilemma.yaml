name: three-way-dilemma
description: Three players can grab at the prize between them, or each walk to a goal of its own.
source: This project's three-player version of the grid dilemma in Jacq et al., Foolproof Cooperative Learning (ACML 2020).
kind: grid
players: [A, B, C]
map: |
  ###c###
  ###.###
  ###C###
  a.A$B.b
cells:
  $: {reward: 100}
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
  c: {reward: 100, only: C}
move_reward: -1
horizon: 30
expect:  # closed forms: two walk while one waits for the prize; or all three grab at once
  verdict: symmetric
  states: 8
  egalitarian: (98 + 98 + 99) / 3
  minimax: 100 / 3 - 1
