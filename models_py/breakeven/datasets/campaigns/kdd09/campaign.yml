# KDD Cup 2009, small set (data by Orange): the comparison of Doetsch et al., RWTH Aachen.
# The AUCs are cross-validated on the training set, so they are not the cup's test.
history: orange_small.parquet
response: [appetency, churn, upselling]
max_missing: 1  # the paper kept its sparse columns
models:
  - stumps
  - model_tree: {criterion: auc}
  - stacked_tree
  - mlp
  - blend: {method: votes}
