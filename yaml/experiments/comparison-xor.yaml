about: Does RSA find two networks alike when both compute XOR? (Grant et al., Fig. 1F)
# The paper gives no sizes or rates. These are xilab's.
factors:
  rho: [0.06, 0.12, 0.25, 0.5, 1, 2]
  units: [8, 16, 32, 64, 128]
  run: {from: 1, to: 16}
stimuli:
  - corners: {dimensions: 3}   # the third is irrelevant to the task
teacher: {task: xor}
model:
  mlp: {hidden: [$units, $units], activation: tanh, scale: $rho}
  seed: $run
  train: {sgd: {rate: 0.5}, until: 0.001, epochs: 10000}
reference: {}                  # the same, from other initial weights
compare: {measures: [rsa, cka, output_error]}
analyses:
  - anova: rsa ~ rho * units
    where: {converged: true}
labels: {rho: Initial scale ρ, units: N, rsa: RSA (Pearson)}
figures:
  - heatmap: {x: rho, y: units, value: rsa, where: {converged: true}, name: fig-1f}
  - line: {x: rho, y: rsa, color: units, log: x, where: {converged: true}, name: rsa}
