about: The paper's scene model, at its size and with its settings, trained on your photographs. It needs a GPU.
data: a directory of images for each class, or else train/ and test/, which each have those
hgru: {channels: 25, kernel: 5, steps: 40}
train:
  stimuli:
    # The paper gives no number of epochs. This is 32 of its 8,800 images, with new flips in each.
    - scenes: {folder: ., count: 281600}
    - mirror
  holdout: 0.1
  size: 150
  batch: 128
  shard: 32
  adam: {rate: 0.001}
  evidential: {rho: 1, anneal: 0.5}   # 16 of those epochs
  crbp: {penalty: 100, bound: 0.9, terms: 15}
  evaluations: 32
