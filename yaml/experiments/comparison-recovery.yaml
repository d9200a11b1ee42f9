about: If one of these models were the participant, would each measure pick its family? (after Grant et al.)
# It trains twelve small models, in about 20 minutes of one core, and caches them. The sizes and rates are xilab's.
factors:
  family:
    hGRU: &hgru              # trained by C-RBP; each of the others changes one thing
      hgru: {channels: 12, kernel: 5}
      init: fast
      train:
        size: 24
        steps: 10
        count: 14000
        validation: 1000
        batch: 16
        adam: {rate: 0.01, decay: 0.3, clip: 1, orthogonalise: true}
        evidential: {rho: 0}
        crbp: {terms: 10}
        freeze_norms: true
        stages: [{}, &more {count: 3200, adam: {rate: 0.003, decay: 1}}]
        stimuli:
          factors: {answer: [true, false]}
          stimuli:
            - shapes: {count: 100000, canvas: 48, objects: {max: 3}}
            - dots: {where: {same: $answer, fix_edge: {min: 2.5}, cue_edge: {min: 2.5}}, match: {distance: 1}}
    BPTT: {base: *hgru, train: {bptt: {unroll: 10}}}
    large start: {base: *hgru, init_scale: 3}
    ConvLSTM:                # it learns more slowly, and gets a third stage
      base: *hgru
      convlstm: {channels: 12, kernel: 5}
      train: {stages: [{}, *more, {count: 4800, adam: {rate: 0.004, decay: 1}}]}
  run: [1, 2, 3]
  answer: [true, false]
stimuli:
  - shapes: {count: 160, canvas: 48, objects: {max: 3}}
  - dots: {where: {same: $answer, fix_edge: {min: 2.5}, cue_edge: {min: 2.5}}, match: {distance: 1}}
model: {base: $family, seed: $run}
recovery:
  among: family
  measures: [rsa, rsa_spearman, cka, procrustes, probe, matching, error_consistency, xi_correlation]
  noise: [0, 0.5, 1, 2, 4]
  stimuli: [10, 20, 40, 80, 160]
  grid: 3
  draws: 10
  accuracy: 0.85
labels: {recovered: Share recovered, chosen: Share of choices, stimuli: Stimuli, noise: Noise (× SD), family: Participant's family, candidate: Family chosen}
figures:
  - heatmap: {x: candidate, y: family, value: chosen, facet: measure, where: {stimuli: 160, noise: 1}, name: confusions}
  - heatmap: {x: stimuli, y: noise, value: recovered, facet: measure, name: recovery}
  - line: {x: stimuli, y: recovered, color: measure, where: {noise: 1}, log: x, name: by-stimuli}
  - line: {x: noise, y: recovered, color: measure, where: {stimuli: 160}, name: by-noise}
