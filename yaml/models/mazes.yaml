about: Does a path join two cues? A small hGRU that sees 2 px to a square, trained with a loss at every step on mazes that grow.
hgru: {channels: 12, kernel: 5, readout: max, symmetric: true, signed_dots: true}
init: fast
init_scale: 0.1
seed: 1
train:
  validation: 600
  batch: 16
  adam: {decay: 0.8, orthogonalise: true}
  bptt: {step_loss_weight: 0.8}
  loss: log_likelihood
  freeze_norms: true
  # The first stage has small windows of large mazes. The rate falls as the number of steps grows, or activity starts to cross walls.
  stages:
    - size: 24
      steps: 10
      count: 24000
      adam: {rate: 0.004, decay: 0.6, clip: 5}
      evidential: {rho: 0.03}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - maze: {count: 100000, size: 9, margin: 10}
          - dots: {where: {same: $answer}, match: {distance: 0}}
    - size: 32
      steps: 16
      count: 14000
      adam: {rate: 0.0005, clip: 40}
      evidential: {rho: 0.1}
      stimuli:
        factors:
          pair: {joined: {same: true}, apart: {same: false}, long: {same: true, path_length: {min: 12, max: 40}}, long_apart: {same: false}}
        stimuli:
          - maze: {count: 100000, size: 13}
          - dots: &pairs {where: $pair, match: {distance: 0}}
    # Activity crosses lighter walls more easily, so training on them leaves a margin on black ones.
    - size: 32
      steps: 28
      count: 9600
      sift: 2
      adam: {rate: 0.00015, clip: 150}
      evidential: {rho: 0.5}
      stimuli:
        factors: &long
          pair: {joined: {same: true}, apart: {same: false}, long: {same: true, path_length: {min: 18, max: 60}}, long_apart: {same: false}}
        stimuli:
          - maze: {count: 100000, size: 13, margin: 2, cuts: 1}
          - dots: *pairs
          - &walls {luminance: {background: "uniform(0, 0.1)"}}
    - size: 48
      steps: 36
      count: 6000
      sift: 3
      adam: {rate: 0.00008, clip: 500}
      evidential: {rho: 1}
      stimuli:
        factors: *long
        stimuli:
          - maze: {count: 100000}
          - dots: *pairs
          - *walls
