about: Are two dots on one object? A small hGRU that sees the scene at 75 px, trained with a loss at every step on a canvas that grows.
hgru: {channels: 12, kernel: 5, readout: max, symmetric: true, signed_dots: true}
init: fast
init_scale: 0.1
seed: 1
train:
  validation: 400
  batch: 16
  adam: {clip: 30, orthogonalise: true}
  bptt: {step_loss_weight: 0.8}
  loss: log_likelihood
  freeze_norms: true
  # Every stage has two canvas units to a pixel. The rate falls as the number of steps grows, or activity starts to cross lines.
  stages:
    # With many more cues on the background, the network learns to detect those, and stays undecided about two separate discs.
    - size: 16
      steps: 6
      count: 48000
      adam: {rate: 0.005, decay: 0.5, clip: 1}
      evidential: {rho: 0.05}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - variables: {onBackground: &third "choice(true, false, false)"}
          - shapes: {count: 100000, canvas: 32, objects: {min: 2, max: 3}, size: {min: 16, max: 60}}
          - dots: {where: {same: $answer, background: $onBackground && !$answer, fix_edge: &clear {min: 2}, cue_edge: *clear}, match: {distance: 1}}
    - size: 32
      steps: 14
      count: 12000
      adam: {rate: 0.001, decay: 0.5, clip: 10}
      evidential: {rho: 0.15}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - shapes: {count: 100000, canvas: 64, twins: &half "choice(true, false)", objects: {min: 2, max: 4}, size: {min: 24, max: 90}}
          - dots: {where: {same: $answer, background: false, distance: {min: "uniform(2, 24)"}, fix_edge: *clear, cue_edge: *clear}, match: {distance: 1}}
    - size: 48
      steps: 20
      count: 4000
      adam: {rate: 0.0004, decay: 0.7}
      evidential: {rho: 0.4}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - shapes: {count: 100000, canvas: 96, twins: *half, objects: {min: 2, max: 4}, size: {min: 40, max: 150}, line: &widths {min: 1, max: 2.5}}
          - dots: {where: {same: $answer, background: false, distance: {min: "uniform(2, 50)"}, fix_edge: *clear, cue_edge: *clear}, match: {distance: 1}}
    # Small objects teach it to answer "different" when activity has filled only a small area. Maps need the cues on the background.
    - size: 75
      steps: 32
      count: 1440
      adam: {rate: 0.00015, decay: 0.9, clip: 300}   # a lower clip removes the rare, large gradients that keep blank regions from igniting
      evaluations: 3
      evidential: {rho: 1}
      stimuli:
        factors: {answer: [true, false]}
        stimuli:
          - variables: {onBackground: *third, scale: "choice(0.25, 0.5, 1)", clearance: "choice(2, 7)"}
          - shapes: {count: 100000, twins: *half, objects: {min: 2, max: 5}, size: {min: 90 * $scale, max: 200 * $scale}, line: *widths, clutter: 4}
          - dots:
              where:
                same: $answer
                background: $onBackground && !$answer
                distance: {min: "uniform(2, 80) * $scale"}
                fix_edge: {min: $clearance}
                cue_edge: {min: $clearance}
              match: {distance: 1}
