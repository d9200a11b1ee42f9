about: Does ξ predict how long people take to say whether two dots are on one object? (data of Adeli et al. 2023)
data: conditions.csv, trials.csv and masks/, the two-dot data of Adeli et al. (2023); docs/human-data.md gives their columns
stimuli:
  - masks:
      index: conditions.csv
      folder: masks
      rename: {img_id: image_id, x1: fix_x, y1: fix_y, x2: cue_x, y2: cue_y}
      touched: true        # people saw photographs; the model sees outlines of the objects that an image's dots touch
model: grouping
join:
  file: trials.csv         # correct trials only, with no outliers removed
  by: condition
  mean: rt_ms
analyses:
  - align: rt_ms ~ xi + time_to_threshold
    title: All conditions
    baselines: [distance, same]   # people are faster to say "same"
    cluster: img_id        # an image gives four conditions
  - align: rt_ms ~ xi + time_to_threshold
    title: Dots on one object
    where: {same_diff: same}   # only dots on one object have a path between them
    baselines: [distance, geodesic, cone]
    cluster: img_id
  - correlate: rt_ms ~ xi
    method: spearman
    versus: distance
    title: ξ against distance
  - bootstrap: rt_ms ~ xi  # an interval that does not take an image's conditions to be independent
    title: ξ and reaction time, resampling images
    statistic: spearman
    cluster: img_id
labels: {rt_ms: Reaction time (ms), same_diff: Objects, close_far: Dots}
figures:
  - points: {x: xi, y: rt_ms, color: same_diff, name: xi-and-rt}
  - bars: {x: same_diff, y: rt_ms, color: close_far, name: people}
  - bars: {x: same_diff, y: xi, color: close_far, name: model}
