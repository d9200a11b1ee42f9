about: Do students that all fit their teacher learn and generalize alike? (Grant et al., Fig. 1D and E)
# The paper gives no sizes or rates. These are xilab's.
factors:
  rho: [0.01, 0.03, 0.1, 0.3, 1]
  run: {from: 1, to: 5}
stimuli:
  - gaussian: {dimensions: 8, count: 256, novel: 2}
teacher:
  mlp: {hidden: 4, activation: tanh, scale: 0.4}
  outputs: 2
  seed: $run
model:
  mlp: {hidden: 48, activation: tanh, scale: $rho}
  seed: $run
  train: {holdout: 0.75, sgd: {rate: 0.2}, until: 0.001, epochs: 20000}
analyses:
  - regress: log(test_error) ~ log(rho)
  - regress: log(kernel_movement) ~ log(rho)
labels: {rho: ρ, epoch: Epoch, error: Relative error, kernel_movement: Kernel movement, novel_error: Novel error}
figures:
  - line: {x: epoch, y: error, color: rho, facet: curve, log: xy, name: fig-1e}
  - line: {x: rho, y: kernel_movement, log: xy, name: kernel-movement}
  - line: {x: rho, y: novel_error, log: xy, name: new-dimensions}
  - line: {x: rho, y: score, color: measure, where: {measure: [rsa, cka, probe, matching]}, log: x, name: measures}
