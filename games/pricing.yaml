name: pricing
description: Firms set prices under logit demand and remember the last ones, so they can learn to collude.
source: Calvano, Calzolari, Denicolò and Pastorello, Artificial Intelligence, Algorithmic Pricing, and Collusion (AER 2020); the grid's margin and the discount are from memory
kind: rules
params:
  n: 2
  quality: 2
  outside: 0  # the quality of buying nothing
  mu: 0.25  # how different the products are
  cost: 1
  prices: 15
  # The grid runs a little past the one-shot Nash price and the monopoly price of the two-firm market above.
  nash: 1.4729
  monopoly: 1.9250
  low: nash - (monopoly - nash) / 10
  high: monopoly + (monopoly - nash) / 10
players: n
actions: low..high step (high - low) / (prices - 1)
each:
  last_price: {values: actions, start: random}
let:
  appeal: exp((quality - action) / mu)
  demand: appeal / (sum(appeal) + exp(outside / mu))
rules:
  - reward: (action - cost) * demand
    set: {last_price: action}
discount: 0.95
expect:  # from --method lp
  verdict: symmetric
  states: prices^n
  egalitarian: 6.74919583
  minimax: 4.08085275
