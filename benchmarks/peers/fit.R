# Fits each outcome under each prior with rstanarm, and prints the bulk ESS, median and SD of the effect.
# Arguments: data file, outcome types, "sites" or "none", draws a chain, cores, then each prior's centre and SD.
suppressMessages(library(rstanarm))
words <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(words[1])
sites <- words[3] == "sites"
draws <- as.integer(words[4])
priors <- matrix(as.numeric(words[-(1:5)]), nrow = 2)
for (kind in strsplit(words[2], ",")[[1]]) {
  formula <- as.formula(paste(kind, "~ arm + x1 + x2 + x3 + x4 + x5 + x6", if (sites) "+ (1 | site)"))
  family <- switch(kind, binary = binomial(), count = neg_binomial_2(), continuous = gaussian())
  for (column in seq_len(ncol(priors))) {
    fit <- do.call(if (sites) stan_glmer else stan_glm, c(if (!sites) list(mean_PPD = FALSE), list(
      formula, data = rows, family = family,
      prior = normal(c(priors[1, column], rep(0, 6)), c(priors[2, column], rep(10, 6))),
      prior_intercept = normal(0, 10),
      # From the default starting values, a model with many sites can fail to start.
      init_r = 0.3, chains = 4, cores = as.integer(words[5]), warmup = 500, iter = 500 + draws, refresh = 0, seed = column
    )))
    effect <- as.array(fit)[, , "arm"]
    cat("fitted", posterior::ess_bulk(effect), median(effect), sd(effect), "\n")
  }
}
