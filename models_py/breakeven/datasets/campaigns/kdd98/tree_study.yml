# Zhao's study of conditional inference trees, on its 29 columns of the learning set.
history: tree_study.parquet
id: CONTROLN
amount: TARGET_D
response: TARGET_B
cost: 0.68
max_missing: 1  # the study chose its columns; a blank flag means no
evaluation: {repeats: 9, test_share: 0.3}
models:
  - ctree: {min_samples_split: 1000, min_samples_leaf: 400, max_surrogates: 4, max_depth: [5, 6, 8, 10]}
  - ctree: {min_samples_split: 700, min_samples_leaf: 200, max_surrogates: 4, max_depth: 10}
  - ctree: {min_samples_split: 200, min_samples_leaf: 50, max_surrogates: 4, max_depth: 10}
output: out_tree_study
