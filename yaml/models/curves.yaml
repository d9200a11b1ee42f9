about: Are two dots on one curve? A small hGRU that sees the scene at 75 px, trained with a loss at every step on a canvas that grows.
hgru: {channels: 12, kernel: 5, readout: max}
init: fast
init_scale: 0.1
seed: 1
train:
  validation: 600
  batch: 16
  adam: {decay: 0.6, clip: 1, orthogonalise: true}
  bptt: {step_loss_weight: 0.8}
  loss: log_likelihood
  freeze_norms: true
  # Every stage has two canvas units to a pixel. Tracing is learned at 16 px, where a stimulus costs least, and first with near dots.
  stages:
    - size: 16
      steps: 4
      count: 24000
      adam: {rate: 0.006, decay: 0.3}
      evidential: {rho: 0}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - curves: {count: 100000, canvas: 32, length: {min: 16, max: 30}}
          - dots: {where: {same: $answer, distance: {max: 12}}, match: {distance: 1}}
    - size: 16
      steps: 8
      count: 64000
      adam: {rate: 0.004, decay: 0.6}
      evidential: {rho: 0}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - curves: {count: 100000, canvas: 32, length: {min: 24, max: 44}}
          - dots: {where: {same: $answer}, match: {distance: 1}}
    - size: 32
      steps: 16
      count: 48000
      adam: {rate: 0.0015, decay: 0.8}
      evidential: {rho: 0.05}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - curves: {count: 100000, canvas: 64, length: {min: 50, max: 120}}
          - dots: {where: {same: $answer}, match: {distance: 1}}
    - {size: 75, steps: 40, count: 1280, validation: 1000, adam: {rate: 0.00005, decay: 0.9}, evidential: {rho: 0.1}, stimuli: curves-train}
