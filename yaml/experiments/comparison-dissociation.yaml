about: Can networks with one function have different representations, and networks with different tasks the same? (Grant et al., Fig. 1B and C)
# The paper gives no tasks, sizes or rates. These are xilab's.
factors:
  rho: [0.01, 0.03, 0.1, 0.3, 1]
  units: [16, 64, 512]
  tasks: {same: tree, different: shuffled_tree}
  run: {from: 1, to: 8}
stimuli:
  - items: {count: 8}
teacher: {task: tree, seed: $run}
model:
  mlp: {hidden: $units, activation: linear, scale: $rho}
  seed: $run
  train: {sgd: {rate: 0.1}, until: 0.000001, epochs: 30000}
reference:
  teacher: {task: $tasks}
compare: {measures: [rsa, cka, output_error]}
analyses:
  - regress: cka ~ log(rho)
    title: Fig. 1B, the same task in narrow networks
    where: {tasks: same, units: 16}
  - regress: cka ~ log(rho)
    title: Fig. 1C, different tasks in wide networks
    where: {tasks: different, units: 512}
labels: {rho: ρ, units: N, cka: CKA, rsa: RSA (Pearson), output_error: Output error, stimulus_a: Stimulus, stimulus_b: Stimulus, theory_gap: Kernel's distance from theory}
figures:
  - heatmap: {x: stimulus_a, y: stimulus_b, value: kernel, facet: [rho, network], where: {tasks: same, units: 16, rho: [0.01, 1], run: 1}, name: fig-1b, title: One task}
  - heatmap: {x: stimulus_a, y: stimulus_b, value: kernel, facet: [rho, network], where: {tasks: different, units: 512, rho: [0.01, 1], run: 1}, name: fig-1c-kernels, title: Two tasks}
  - line: {x: rho, y: cka, color: units, facet: tasks, log: x, name: fig-1c}
  - line: {x: rho, y: rsa, color: units, facet: tasks, log: x, name: rsa}
  - line: {x: rho, y: output_error, color: units, facet: tasks, log: x, name: function}
  - line: {x: rho, y: theory_gap, color: units, where: {tasks: same}, log: x, name: theory}
