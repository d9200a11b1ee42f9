about: Does each measure prefer the student of the right teacher, despite noise, a surrogate activation and a rival with a similar teacher? (after Grant et al.)
# The paper gives no sizes or rates. These are xilab's.
factors:
  activation: [tanh, relu]     # of the right teacher's student; the teachers and the rival have tanh
  correlation: [0.5, 0.9, 0.99]   # of the rival's teacher with the right one
  noise: [0, 1, 2, 4, 8]
  run: {from: 1, to: 24}
stimuli:
  - gaussian: {dimensions: 6, count: 160, novel: 2}
teacher:
  mlp: {hidden: 4, activation: tanh, scale: 0.4}
  outputs: 2
  seed: $run
model:
  mlp: {hidden: 24, activation: $activation, scale: 0.1}
  seed: $run
  train: {holdout: 0.6, sgd: {rate: 0.3}, until: 0.02, epochs: 10000}
rival:
  mlp: {activation: tanh}
  teacher: {correlation: $correlation}
compare: {noise: $noise}
analyses:
  - ttest: verdict ~ activation
    within: run
    where: {measure: rsa, noise: 0}
  - ttest: verdict ~ noise
    within: run
    where: {measure: rsa, activation: tanh, noise: [0, 4]}
labels: {verdict: Share of right verdicts, noise: Noise (× SD), correlation: teachers' r}
figures:
  - heatmap: {x: noise, y: measure, value: verdict, facet: [activation, correlation], name: verdicts}
  - line: {x: noise, y: score, color: measure, facet: activation, where: {correlation: 0.9, measure: [rsa, cka, probe, matching]}, name: scores}
