# Expected values of tests/models/test_missing.py: mice within each arm. Run from the repository's root.
for (kind in c("continuous", "binary")) {
  code <- sprintf("import sys; sys.path.append('tests'); import dropout; print(dropout.rows('%s').to_csv(index=False))", kind)
  rows <- read.csv(text = system2("python", c("-c", shQuote(code)), stdout = TRUE))
  binary <- kind == "binary"
  if (binary) rows$y <- factor(rows$y)
  method <- c("norm", "norm", if (binary) "logreg" else "norm")
  arms <- lapply(0:1, function(arm) mice::mice(rows[rows$arm == arm, -1], m = 400, maxit = 15, method = method,
                                               seed = 1 + arm, printFlag = FALSE))
  fits <- lapply(1:400, function(i) {
    whole <- do.call(rbind, lapply(0:1, function(arm) cbind(arm, mice::complete(arms[[arm + 1]], i))))
    glm(y ~ arm, if (binary) binomial else gaussian, whole)
  })
  pooled <- mice::pool(fits)$pooled[2, ]
  cat(kind, "estimate", pooled$estimate, "SE", sqrt(pooled$t), "Monte Carlo error", sqrt(pooled$b / 400), "\n")
}
