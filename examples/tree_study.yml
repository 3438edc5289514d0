# Six settings of a conditional inference tree, compared on the same nine 70/30 splits.
# Run it on simulated donors with these commands, or point history and audience at your own files:
#   python examples/write_sample_data.py demo/tree-study
#   breakeven run examples/tree_study.yml
history: ../demo/tree-study/last_spring.csv
audience: ../demo/tree-study/this_spring.csv
id: donor_id
amount: gift
cost: 0.68
evaluation: {repeats: 9, test_share: 0.3}
models:
  - ctree: {min_samples_split: 1000, min_samples_leaf: 400, max_surrogates: 4, max_depth: [5, 6, 8, 10]}
  - ctree: {min_samples_split: 700, min_samples_leaf: 200, max_surrogates: 4, max_depth: 10}
  - ctree: {min_samples_split: 200, min_samples_leaf: 50, max_surrogates: 4, max_depth: 10}
output: ../demo/tree-study/out
