# Rscript fit.R DIRECTORY: fit each row of cases.csv on table.csv, and write R's predictions.
# The table's columns are x1, x2, ..., the outcomes, weight and fold. Text values start with "v".
setwd(commandArgs(trailingOnly = TRUE)[1])
all_rows <- read.csv("table.csv", na.strings = "", stringsAsFactors = TRUE)
cases <- read.csv("cases.csv")
training <- all_rows[!is.na(all_rows$fold), ]
columns <- grep("^x", names(all_rows), value = TRUE)

for (index in seq_len(nrow(cases))) {
  case <- cases[index, ]
  formula <- reformulate(columns, case$outcome)
  is_classification <- is.factor(all_rows[[case$outcome]])
  if (case$method == "cart") {
    row_weight <- if (case$is_weighted == "true") training$weight else rep(1, nrow(training))
    tree <- rpart::rpart(formula, training, weights = row_weight, control = rpart::rpart.control(
      minsplit = case$min_samples_split, minbucket = case$min_samples_leaf,
      maxdepth = case$max_depth, cp = case$cp, maxsurrogate = case$max_surrogates,
      xval = training$fold
    ))
    predicted <- predict(tree, all_rows)
    write.csv(tree$cptable, paste0(case$name, ".cp.csv"), row.names = FALSE)
    importance <- unname(tree$variable.importance[columns])
    write.csv(importance, paste0(case$name, ".importance.csv"), row.names = FALSE, na = "0")
  } else {
    tree <- partykit::ctree(formula, training, control = partykit::ctree_control(
      minsplit = case$min_samples_split, minbucket = case$min_samples_leaf,
      maxdepth = case$max_depth, alpha = case$alpha, majority = TRUE, minprob = 0
    ))
    predicted <- predict(tree, all_rows, type = if (is_classification) "prob" else "response")
  }
  write.csv(predicted, paste0(case$name, ".csv"), row.names = FALSE)
}
