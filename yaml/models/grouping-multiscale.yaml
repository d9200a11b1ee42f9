about: Are two dots on one object? Four coupled hGRUs at halving resolutions, trained much as grouping is. They need fewer steps.
multiscale: {channels: 12, kernel: 3, readout: max}
init: fast
init_scale: 0.1
seed: 1
train:
  validation: 400
  batch: 16
  adam: {decay: 0.6, clip: 1, orthogonalise: true}
  bptt: {step_loss_weight: 0.8}
  loss: log_likelihood
  freeze_norms: true
  stages:
    - size: 16
      steps: 8
      count: 48000
      adam: {rate: 0.008, decay: 0.3}
      evidential: {rho: 0}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - shapes: {count: 100000, canvas: 32, objects: {max: 3}, size: {min: 20, max: 60}}
          - dots: {where: {same: $answer, fix_edge: &clear {min: 2.5}, cue_edge: *clear}, match: {distance: 1}}
    - size: 32
      steps: 14
      count: 32000
      adam: {rate: 0.003, decay: 0.8}
      evidential: {rho: 0.05}
      stimuli:
        factors:
          pair:
            same: {same: true, fix_edge: *clear, cue_edge: *clear}
            different: {same: false, fix_edge: *clear, cue_edge: *clear}
        stimuli:
          - shapes: {count: 100000, canvas: 64, objects: {min: 2, max: 4}, size: {min: 30, max: 110}}
          - dots: {where: $pair, match: {distance: 1}}
    - size: 48
      steps: 14
      count: 9600
      adam: {rate: 0.001, decay: 0.8}
      evidential: {rho: 0.15}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - shapes: {count: 100000, canvas: 96, objects: {max: 4}, size: {min: 60, max: 150}, line: &widths {min: 1, max: 2.5}}
          - dots: {where: {same: $answer, distance: {min: 24}, fix_edge: *clear, cue_edge: *clear}, match: {distance: 1}}
    - size: 75
      steps: 20
      count: 2400
      validation: 600
      adam: {rate: 0.0005, decay: 0.9}
      evidential: {rho: 1}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - shapes: {count: 100000, objects: {max: 5}, size: {min: 80, max: 217}, line: *widths, clutter: 4}
          - dots: {where: {same: $answer, distance: {min: 40}, fix_edge: *clear, cue_edge: *clear}, match: {distance: 1}}
