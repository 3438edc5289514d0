# Rscript trees.R DIRECTORY TASK: print the elapsed seconds of TASK on DIRECTORY/table.csv.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
task <- arguments[2]
table <- read.csv("table.csv", na.strings = "", stringsAsFactors = TRUE)
invisible(loadNamespace(if (task == "study") "party" else sub("_cv", "", task)))

fit_party_tree <- function(data, min_samples_split, min_samples_leaf, max_depth) {
  party::ctree(y ~ ., data, controls = party::ctree_control(
    minsplit = min_samples_split, minbucket = min_samples_leaf, maxsurrogate = 4,
    maxdepth = max_depth
  ))
}

fit_rpart_tree <- function(fold_count) {
  rpart::rpart(y ~ ., table, control = rpart::rpart.control(
    minsplit = 1000, minbucket = 400, maxsurrogate = 4, maxdepth = 10, cp = 0, maxcompete = 0,
    xval = fold_count
  ))
}

run_study <- function() {
  grid <- read.csv("grid.csv")
  for (is_test in read.csv("test_masks.csv")) {
    train <- table[is_test == 0, ]
    test <- table[is_test == 1, ]
    for (i in seq_len(nrow(grid))) {
      tree <- fit_party_tree(
        train, grid$min_samples_split[i], grid$min_samples_leaf[i], grid$max_depth[i]
      )
      groups <- rowsum(cbind(1, test$y), -as.vector(predict(tree, newdata = test)))
      approx(c(0, cumsum(groups[, 1])) / nrow(test), c(0, cumsum(groups[, 2])), n = 101)
    }
  }
}

cat(system.time(switch(task,
  party = fit_party_tree(table, 1000, 400, 10),
  partykit = partykit::ctree(y ~ ., table, control = partykit::ctree_control(
    minsplit = 1000, minbucket = 400, maxsurrogate = 4, maxdepth = 10, majority = TRUE, minprob = 0
  )),
  rpart = fit_rpart_tree(0),
  rpart_cv = fit_rpart_tree(10),
  study = run_study()
))[["elapsed"]])
