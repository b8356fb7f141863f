# Posteriors and Bayes factors by importance sampling.
#
# Priors are flat on covariates, cut points, a linear model's intercept and its log SDs. 1 / sqrt(theta) is half-normal.
# The overall risk is uniform, as docs/models.md defines it. A Cox model has its partial likelihood.
#
# Each type gives `start` and `log_density`, which takes a matrix with a column for each point. The effects come first.
DRAWS <- 50000
CHUNK <- 2000
PROPOSAL_DF <- 3  # a dispersion that may be near 0 has a long tail on its log scale
PRIMES <- c(2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)

# The arms' indicators, then the other columns centred and scaled. There is no intercept.
design <- function(model) {
  x <- model.matrix(model$formula, model$data)[, -1, drop = FALSE]
  others <- seq_len(ncol(x)) > length(model$treatments)
  x[, others] <- scale(x[, others])
  x
}

rows_of <- function(points, rows) points[rows, , drop = FALSE]

# The control's level is the intercept. The density is the derivative by it of sum(shares * plogis(levels)).
log_uniform_overall <- function(effects, intercept, shares) {
  levels <- rbind(0, effects) + rep(intercept, each = length(shares))
  log(colSums(as.vector(shares) * dlogis(levels)))
}

binary_target <- function(model) {
  x <- cbind(design(model), 1)
  signed <- x * (2 * model$data$y - 1)
  list(start = numeric(ncol(x)), log_density = function(p) {
    -colSums(log1p(exp(-signed %*% p))) +
      log_uniform_overall(rows_of(p, seq_along(model$treatments)), p[ncol(x), ], prop.table(table(model$data$arm)))
  })
}

# The intercept is a log mean count at the mean exposure. The last parameter is the log of 1 / sqrt(theta).
count_target <- function(model) {
  data <- model$data
  x <- cbind(design(model), 1)
  shares <- prop.table(tapply(data$exposure, data$arm, sum))
  list(start = c(numeric(ncol(x) - 1), log(mean(data$y)), -0.5), log_density = function(p) {
    means <- data$exposure / mean(data$exposure) * exp(x %*% rows_of(p, seq_len(ncol(x))))
    spread <- exp(p[nrow(p), ])
    each <- dnbinom(data$y, size = rep(spread^-2, each = nrow(x)), mu = means, log = TRUE)
    colSums(matrix(each, nrow(x))) + log(spread) - spread^2 / 2 +
      log_uniform_overall(rows_of(p, seq_along(model$treatments)), p[ncol(x), ], shares)
  })
}

# After the coefficients come the first cut point and the logs of the gaps between the rest.
ordinal_target <- function(model) {
  x <- design(model)
  level <- as.integer(model$data$y)
  own <- seq_len(ncol(x))
  cuts <- qlogis(head(cumsum(prop.table(table(level))), -1))
  list(start = unname(c(numeric(ncol(x)), cuts[1], log(diff(cuts)))), log_density = function(p) {
    eta <- x %*% rows_of(p, own)
    log_gaps <- rows_of(p, -c(own, ncol(x) + 1))
    cuts <- rbind(-Inf, apply(rbind(p[ncol(x) + 1, ], exp(log_gaps)), 2, cumsum), Inf)
    colSums(log(plogis(rows_of(cuts, level + 1) - eta) - plogis(rows_of(cuts, level) - eta))) + colSums(log_gaps)
  })
}

# The last parameters are the log SDs.
continuous_target <- function(model) {
  x <- cbind(design(model), 1)
  y <- model$data$y
  groups <- split(seq_along(y), if (isTRUE(model$keys$equal_variances)) 1 else model$data$arm)
  products <- lapply(groups, function(rows) crossprod(cbind(x, y)[rows, ]))
  fit <- lm.fit(x, y)
  list(start = unname(c(fit$coefficients, rep(log(sd(fit$residuals)), length(groups)))), log_density = function(p) {
    to_residual <- rbind(-rows_of(p, seq_len(ncol(x))), 1)
    Reduce(`+`, lapply(seq_along(groups), function(g) {
      log_sd <- p[ncol(x) + g, ]
      -length(groups[[g]]) * log_sd - colSums(to_residual * (products[[g]] %*% to_residual)) / (2 * exp(2 * log_sd))
    }))
  })
}

# Efron's rule: the k-th of d tied events finds (k - 1) / d of each of them gone from the risk set.
survival_target <- function(model) {
  x <- design(model)
  time <- model$data$time
  event <- model$data$y == 1
  gone <- ave(time[event], time[event], FUN = function(tied) (seq_along(tied) - 1) / length(tied))
  at_risk <- outer(time[event], time, "<=") - gone * outer(time[event], ifelse(event, time, -1), "==")
  list(start = numeric(ncol(x)), log_density = function(p) {
    drop(colSums(x[event, , drop = FALSE]) %*% p) - colSums(log(at_risk %*% exp(x %*% p)))
  })
}

targets <- list(binary = binary_target, count = count_target, ordinal = ordinal_target, continuous = continuous_target,
                survival = survival_target)

# Draws of a multivariate t, as rows. They come from a randomly shifted lattice, which is more even than random numbers.
even_draws <- function(spread) {
  steps <- sqrt(PRIMES[seq_len(nrow(spread) + 1)])
  shares <- t(outer(steps, seq_len(DRAWS)) + runif(length(steps))) %% 1
  qnorm(shares[, -1, drop = FALSE]) %*% chol(spread) / sqrt(qchisq(shares[, 1], PROPOSAL_DF) / PROPOSAL_DF)
}

# Weighted draws from a multivariate t at the mode, and the log of the density's integral.
importance_sample <- function(log_density, start) {
  loss <- function(p) -log_density(matrix(p))
  mode <- nlminb(start, loss, scale = 1 / pmax(abs(start), 1))$par
  spread <- solve(optimHess(mode, loss, control = list(parscale = pmax(abs(mode), 1))))
  away <- even_draws(spread)
  points <- t(away) + mode
  heights <- c(apply(matrix(seq_len(DRAWS), CHUNK), 2, function(own) log_density(points[, own, drop = FALSE])))
  log_weights <- heights - mvtnorm::dmvt(away, sigma = spread, df = PROPOSAL_DF)
  weights <- exp(log_weights - max(log_weights))
  stopifnot(sum(weights)^2 / sum(weights^2) > DRAWS / 5)
  list(points = points, weights = weights / sum(weights), log_integral = max(log_weights) + log(mean(weights)))
}

summarised <- function(sample, effect) {
  values <- sample$points[effect, ]
  ranked <- order(values)
  at <- function(share) values[ranked][which.max(cumsum(sample$weights[ranked]) >= share)]
  mean <- sum(sample$weights * values)
  list(median = at(0.5), q025 = at(0.025), q975 = at(0.975), sd = sqrt(sum(sample$weights * (values - mean)^2)))
}

# Exchangeable arms: any two contrasts with control are correlated by a half.
log_effects_prior <- function(effects, sd) {
  mvtnorm::dmvnorm(t(effects), sigma = sd^2 * (diag(nrow(effects)) + 1) / 2, log = TRUE)
}

posteriors <- function(model) {
  target <- targets[[model$keys$type]](model)
  effects <- seq_along(model$treatments)
  prior_sd <- c(model$keys$priors$normal$sd, model$keys$priors$normal$log_sd)
  with_prior <- function(p) target$log_density(p) + log_effects_prior(rows_of(p, effects), prior_sd)
  flat <- importance_sample(target$log_density, target$start)
  normal <- importance_sample(with_prior, target$start)
  lapply(effects, function(effect) {
    # Savage and Dickey's ratio. The posterior's height at 0 is an integral over all else, with this effect held there.
    held <- function(rest) {
      p <- matrix(0, length(target$start), ncol(rest))
      p[-effect, ] <- rest
      with_prior(p)
    }
    others <- target$start[-effect]
    log_height <- if (length(others)) importance_sample(held, others)$log_integral else with_prior(matrix(0))
    bf10 <- dnorm(0, 0, prior_sd) / exp(log_height - normal$log_integral)
    list(flat = summarised(flat, effect), normal = c(summarised(normal, effect), bf10 = bf10))
  })
}
